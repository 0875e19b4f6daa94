"""The API, with its errors and the route for a repository's own CI. `dashboard.rest.urls` adds the others."""

from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import Query, Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import StringConstraints

from changes.git import GitError
from dashboard.access.bodies import BoundedAPI, size_of
from dashboard.coverage.views.base import NoSuchPoint
from dashboard.models import UploadToken
from dashboard.on_demand.asking import RETRY_SECONDS, NotReady
from dashboard.rest.rendering import LocalSwagger, StrictJson, documenting
from dashboard.uploads import accept_upload
from opcheck.core import report_json
from opcheck.core.errors import BadInput
from opcheck.core.verdict import Move


class UploadAuth(HttpBearer):
    openapi_description = "An upload token, made in the admin for one repository."

    def authenticate(self, request: HttpRequest, token: str) -> UploadToken | None:
        return UploadToken.with_token(token)


class UploadRequest(HttpRequest):
    auth: UploadToken


class Origin(Schema):
    variant: Annotated[str, StringConstraints(to_lower=True, max_length=32)]
    commit: Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{40,64}$")]
    base: Annotated[str, StringConstraints(to_lower=True, pattern="^([0-9a-fA-F]{40,64})?$")] = ""


class Judgement(Schema):
    verdict: str
    reason: str
    confirmed: bool = False
    regressed: list[str]
    fixed: list[str]
    url: str


api = BoundedAPI(
    title="Opwatch",
    version="1",
    description="Public repositories are read without a token. Private ones, and every action, need one. "
    "A list comes as `items`, with the address of its next page as `next`. "
    "What needs a scan waits for a worker; if that is too busy, the answer is 429 with `Retry-After`.",
    urls_namespace="api",
    docs=LocalSwagger(),
    docs_decorator=documenting,
    renderer=StrictJson(),
)


@api.exception_handler(BadInput)
def _refuse(request: HttpRequest, error: object) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=422)


@api.exception_handler(GitError)
def _unreadable(request: HttpRequest, error: object) -> HttpResponse:
    if isinstance(getattr(request, "auth", None), UploadToken):
        return _refuse(request, error)
    # Git's words name paths and hosts, which are not for every reader.
    return api.create_response(request, {"detail": "The repository's source cannot be read."}, status=503)


@api.exception_handler(NotReady)
def _not_ready(request: HttpRequest, error: object) -> HttpResponse:
    """Not 202, which a client would take for its answer."""
    response = api.create_response(request, {"detail": str(error)}, status=429)
    response["Retry-After"] = RETRY_SECONDS
    return response


@api.exception_handler(NoSuchPoint)
def _not_found(request: HttpRequest, error: object) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=404)


@api.post("repositories/{name}/reports", auth=UploadAuth(), response=Judgement, tags=["Uploads"])
def upload_report(request: UploadRequest, name: str, origin: Query[Origin]) -> Judgement:
    """The body is the output of `opcheck run --json`."""
    token = request.auth
    if token.repository.name != name:
        raise HttpError(403, "This token is for another repository.")
    report = report_json.load(request, size_of(request))
    base = origin.base if origin.base.strip("0") else ""  # a branch's first push has a base of zeros
    check = accept_upload(token.repository, origin.variant, origin.commit, base, report, token.name)

    def cases(move: Move) -> list[str]:
        return list(check.moves.filter(move=move).values_list("case_id", flat=True))

    return Judgement(
        verdict=check.verdict,
        reason=check.reason,
        regressed=cases(Move.REGRESSED),
        fixed=cases(Move.FIXED),
        url=request.build_absolute_uri(check.change.get_absolute_url()),
    )
