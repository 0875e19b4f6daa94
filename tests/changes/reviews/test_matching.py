import pytest

from changes.reviews.matching import finding_behind
from changes.reviews.spans import Span
from changes.triage.findings import Finding

FINDINGS = {
    "len": Finding("undocumented-parameter", "a/unzip.py", 19, "`unzip` gains `len`.", subject="len"),
    "axis": Finding("undocumented-parameter", "a/unzip.py", 19, "`unzip` gains `axis`.", subject="axis"),
    "break": Finding("breaking-api", "a/unzip.py", 19, "`unzip` now requires `len`.", subject="len"),
    "print": Finding("debug-output", "a/unzip.py", 50, "Debug output: `print(x)`.", subject="x"),
    "other print": Finding("debug-output", "a/unzip.py", 52, "Debug output: `print(y)`.", subject="y"),
}


@pytest.mark.parametrize(
    ("talk", "path", "lines", "meant"),
    [
        ("What is this?", "a/unzip.py", Span(16, 19), "len"),
        ("新增的axis参数需要补充文档", "a/unzip.py", Span(16, 19), "axis"),
        ("len 没有默认值，不兼容", "a/unzip.py", Span(16, 19), "break"),
        ("len is missing from these docs", "a/unzip.py", Span(30, 33), "len"),
        ("Document len in unzip.py", "", None, "len"),
        (f"Remove {FINDINGS['print'].key}", "", None, "print"),
        ("Why is len printed?", "a/unzip.py", Span(47, 50), "print"),
        ("Remove these", "a/unzip.py", Span(49, 52), None),
        ("Use a better name", "a/unzip.py", Span(30, 33), None),
        ("len is not documented", "a/zip.py", Span(16, 19), None),
        ("Document len", "", None, None),
    ],
)
def test_a_thread_is_tied_to_a_finding_only_where_one_stands_out(talk, path, lines, meant):
    assert finding_behind(list(FINDINGS.values()), talk, path, lines) == FINDINGS.get(meant)
