from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView

from dashboard.rest import (
    account,
    actions,
    bisections,
    changes,
    checks,
    coverage,
    coverage_moves,
    coverage_uploads,
    followups,
    insights,
    lineage,
    mutes,
    pulls,
    repositories,
    runners,
    runs,
    splits,
    triage,
)
from dashboard.rest.api import api
from dashboard.rest.auth import READER

SUBJECTS = (
    repositories, insights, changes, lineage, pulls, triage, followups, checks, runs, runners,
    coverage, coverage_moves, splits, mutes, bisections, actions, account,
)  # fmt: skip

api.add_router("", coverage_uploads.router)
for subject in SUBJECTS:
    api.add_router("", subject.router, auth=READER)


@csrf_exempt
def no_route(request: HttpRequest, rest: str) -> JsonResponse:
    return JsonResponse({"detail": "There is no such route. /api/v1/docs lists them."}, status=404)


urlpatterns = [
    path("api/v1/", RedirectView.as_view(pattern_name="api:openapi-view")),
    path("api/v1/", api.urls),
    path("api/<path:rest>", no_route, name="no_api_route"),
]
