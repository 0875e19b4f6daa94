"""Reports as JUnit XML, which most CI systems show."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from opcheck.core.report import CaseResult, Report, Status

TAGS = {
    Status.WRONG: "failure",
    Status.ERROR: "error",
    Status.CRASH: "error",
    Status.TIMEOUT: "error",
    Status.UNSUPPORTED: "skipped",
    Status.SKIPPED: "skipped",
}


def dumps(report: Report) -> str:
    cases = report.cases
    if report.import_error:
        cases = (CaseResult(f"import/{report.target}", Status.ERROR, report.import_error),)
    counts = Counter(TAGS.get(case.status) for case in cases)
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=_printable(f"opcheck {report.target} {report.device} {report.mode}"),
        tests=str(len(cases)),
        failures=str(counts["failure"]),
        errors=str(counts["error"]),
        skipped=str(counts["skipped"]),
        time=str(report.seconds),
    )
    for case in cases:
        element = SubElement(suite, "testcase", classname=case.op, name=case.id, time=str(case.seconds))
        message = _printable(f"{case.status}: {case.message}")
        if case.status in TAGS:
            SubElement(element, TAGS[case.status], message=message)
        elif case.status is Status.IMPRECISE:
            SubElement(element, "system-out").text = message
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _printable(text: str) -> str:
    """XML 1.0 has no way to write most control characters."""
    return "".join(each if each.isprintable() else " " for each in text)
