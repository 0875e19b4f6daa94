"""The fuzzer's finds for a terminal."""

from rich.console import Console
from rich.text import Text

from opcheck.core.report import Report


def show_finds(report: Report, console: Console) -> None:
    for case in report.cases:
        console.print(Text.assemble((f"{case.status:12}", "red"), case.id), soft_wrap=True)
        notes = [case.message[:300], case.same_as and f"The suite shows this too, in {case.same_as}"]
        for note in filter(None, notes):
            console.print(
                Text(" " * 12 + "".join(filter(str.isprintable, note)), style="dim"), soft_wrap=True
            )
    subject = f"{report.target} {report.framework_version}".strip()
    news = sum(not case.same_as for case in report.cases)
    summary = f"{report.drawn} drawn cases, {len(report.cases)} found, {news} beyond the suite"
    console.print(
        Text(f"{subject}, {report.device}, {report.mode}: {summary} ({report.seconds:.1f} s)"), soft_wrap=True
    )
