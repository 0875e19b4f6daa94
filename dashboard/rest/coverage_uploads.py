"""Where a repository's CI uploads line coverage."""

from typing import Annotated

from django.core.exceptions import RequestDataTooBig
from ninja import Query, Router, Schema
from ninja.errors import HttpError
from pydantic import StringConstraints

from changes.coverage.reports import SIZE_LIMIT, ReportError, stream_report
from dashboard.access.bodies import check_size, size_of
from dashboard.coverage.lines import Lines
from dashboard.coverage.uploads import accept_lines
from dashboard.rest.api import UploadAuth, UploadRequest

UNMATCHED_SHOWN = 20

router = Router(tags=["Uploads"])


class Measured(Schema):
    commit: Annotated[str, StringConstraints(to_lower=True, pattern="^[0-9a-fA-F]{40,64}$")]
    label: Annotated[str, StringConstraints(pattern=r"^[\w.+-]{0,64}$")] = ""


class Count(Schema):
    covered: int
    measured: int

    @classmethod
    def of(cls, lines: Lines) -> "Count":
        return cls(covered=lines.covered, measured=lines.measured)


class Mapped(Schema):
    ops: dict[str, Count]
    changed_lines: Count
    matched_files: int
    unmatched_files: int
    unmatched_examples: list[str]
    url: str


@router.post("repositories/{name}/coverage", auth=UploadAuth(), response=Mapped)
def upload_coverage(request: UploadRequest, name: str, origin: Query[Measured]) -> Mapped:
    """The body is an lcov tracefile or a Cobertura report."""
    token = request.auth
    if token.repository.name != name:
        raise HttpError(403, "This token is for another repository.")
    try:
        if request.content_type == "multipart/form-data":
            raise HttpError(415, "Send the report as the body itself, as curl's --data-binary does.")
        check_size(request)
        report = stream_report(request.read, size_of(request))
    except RequestDataTooBig:
        raise HttpError(413, f"The report is larger than {SIZE_LIMIT >> 20} MiB.") from None
    except ReportError as error:
        raise HttpError(422, str(error)) from None
    accepted = accept_lines(token.repository, origin.commit, origin.label, report, token.name, request)
    return Mapped(
        ops={op: Count.of(Lines.from_json(files)) for op, files in sorted(accepted.report.ops.items())},
        changed_lines=Count.of(Lines.from_json(accepted.report.changed[accepted.change.base])),
        matched_files=accepted.matched,
        unmatched_files=len(accepted.unmatched),
        unmatched_examples=[path[:500] for path in accepted.unmatched[:UNMATCHED_SHOWN]],
        url=request.build_absolute_uri(accepted.change.get_absolute_url()),
    )
