from django.contrib import admin
from django.urls import include, path

from dashboard.api import api
from dashboard.runner_api import api as runner_api
from runner import protocol

urlpatterns = [
    path("", include("dashboard.urls")),
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.coverage.urls")),
    path("", include("dashboard.insights.urls")),
    path("", include("dashboard.lineage.urls")),
    path("", include("dashboard.splits.urls")),
    path("", include("dashboard.triage.urls")),
    path("", include("opwatch.operation.urls")),
    path("", include("bot.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path(protocol.ROUTE, runner_api.urls),
]
