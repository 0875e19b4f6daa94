from django.contrib import admin
from django.urls import include, path

from bot import rest
from dashboard.rest.api import api
from dashboard.rest.auth import READER
from dashboard.runner_api import api as runner_api
from runner import protocol

api.add_router("", rest.router, auth=READER)

handler500 = "opwatch.operation.errors.server_error"

urlpatterns = [
    path("", include("dashboard.urls")),
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.coverage.urls")),
    path("", include("dashboard.lineage.urls")),
    path("", include("dashboard.splits.urls")),
    path("", include("dashboard.triage.urls")),
    path("", include("opwatch.operation.urls")),
    path("", include("bot.urls")),
    path("admin/", admin.site.urls),
    path("", include("dashboard.rest.urls")),  # after every router has been added
    path(protocol.ROUTE, runner_api.urls),
]
