"""The API for a repository's own CI."""

from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Query, Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import StringConstraints

from changes.git import GitError
from dashboard.models import UploadToken
from dashboard.uploads import accept_upload
from opcheck import report_json
from opcheck.errors import BadInput
from opcheck.verdict import Move


class UploadAuth(HttpBearer):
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


api = NinjaAPI(title="Opwatch", version="1", urls_namespace="api", docs_url=None)


@api.exception_handler(BadInput)
@api.exception_handler(GitError)
def _refuse(request: HttpRequest, error: object) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=422)


@api.post("repositories/{name}/reports", auth=UploadAuth(), response=Judgement)
def upload_report(request: UploadRequest, name: str, origin: Query[Origin]) -> Judgement:
    """The body is the output of `opcheck run --json`."""
    token = request.auth
    if token.repository.name != name:
        raise HttpError(403, "This token is for another repository.")
    report = report_json.loads(request.body)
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
