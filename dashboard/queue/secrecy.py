"""What a run says is shown to anyone, and its code could see the secrets in the repository's settings."""

from dataclasses import replace

from opcheck.core.report import Report
from runner.redaction import redact


def redacted(report: Report, secrets: set[str]) -> Report:
    """The same object where there was nothing to mask."""
    said = {report.import_error, *(case.message for case in report.cases)}
    masked = {text: clean for text in said if (clean := redact(text, secrets)) != text}
    if not masked:
        return report
    return replace(
        report,
        import_error=masked.get(report.import_error, report.import_error),
        cases=tuple(replace(case, message=masked.get(case.message, case.message)) for case in report.cases),
    )
