import contextlib
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.core import report_json
from opcheck.core.errors import BadInput
from opcheck.core.report import CaseResult, Mismatch, Report, Status
from opcheck.core.report_json import dumps, loads
from opcheck.core.selection import Selection

MINIMAL = '{"cases": [\r\n{"id": "sum/forward/float32/basic", "status": "pass"}]}\r\n'

texts = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=8)
sizes = st.integers(0, 2**40)
shapes = st.lists(sizes, max_size=3).map(tuple)
mismatches = st.builds(Mismatch, texts, shapes, shapes, *[st.floats()] * 4, sizes)
statuses = st.sampled_from(Status)
results = st.builds(
    CaseResult,
    st.text("abc/+-", min_size=1),
    statuses,
    texts,
    st.none() | mismatches,
    outcomes=st.lists(statuses, max_size=3).map(tuple),
)
reports = st.builds(
    Report,
    st.lists(results, max_size=3, unique_by=lambda case: case.id).map(tuple),
    target=texts,
    selection=st.builds(Selection, keyword=texts, seed=sizes),
)
keys = st.sampled_from(
    ["cases", "id", "status", "mismatch", "seconds", "outcomes", "selection", "tier", "format"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["pass", "x", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@given(reports)
def test_a_report_survives_strict_json(report):
    text = dumps(report)
    json.loads(text, parse_constant=pytest.fail)
    assert repr(loads(text)) == repr(report)


@given(st.dictionaries(keys, values, max_size=2), st.dictionaries(keys, values, max_size=2))
def test_any_document_is_a_report_or_bad_input(outer, inner):
    with contextlib.suppress(BadInput):
        dumps(loads(json.dumps({"cases": [{"id": "a", "status": "pass", **inner}], **outer})))


@pytest.mark.parametrize(
    "text", [MINIMAL, "\ufeff" + MINIMAL, MINIMAL.encode("utf-8-sig"), MINIMAL.encode("utf-16")]
)
def test_the_minimal_report_as_any_shell_saves_it(text):
    assert loads(text).cases == (CaseResult("sum/forward/float32/basic", Status.PASS),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        (b"\xff{}", "not JSON"),
        ("[]", 'object with "cases"'),
        ('{"cases": null}', 'object with "cases"'),
        ('{"format": 2, "cases": []}', "format 2"),
        ('{"cases": [{"id": "a"}]}', r"cases\[0\].status is missing"),
        ('{"cases": [{"id": "a", "status": "ok"}]}', "'ok', not one of pass"),
        ('{"cases": [{"id": "a\\nb", "status": "pass"}]}', "case id"),
        ('{"cases": [{"id": "a", "status": "pass"}, {"id": "a", "status": "wrong"}]}', "a more than once"),
        ('{"cases": [{"id": "a", "status": "wrong", "status": "pass"}]}', "'status' twice"),
        ('{"cases": [{"id": "a", "status": "pass"}], "import_error": "x"}', "both cases and an import error"),
        ('{"cases": [], "seconds": "nan"}', "seconds"),
        ('{"cases": [{"id": "a", "status": "pass", "seconds": -1}]}', "seconds"),
        pytest.param("[" * 10**6, "nested too deeply", id="deep"),
        pytest.param(" " * (report_json.MAX_BYTES + 1), "larger than", id="large"),
    ],
)
def test_bad_reports_name_the_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        loads(text)


def test_text_is_made_fit_for_a_database():
    assert loads('{"import_error": "a\\u0000b\\ud800"}').import_error == "a?b?"


def test_a_server_can_read_reports_and_name_targets_without_numpy():
    code = "import sys, opcheck.core.report_json, opcheck.targets, opcheck.running.launch\n"
    code += "sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("limit", "kept"), [(10**6, 800), (50_000, 200), (30_000, 40), (1, 0)])
def test_a_report_that_is_too_large_loses_details_and_no_status(limit, kept):
    mismatch = Mismatch("out", (4,), (2,), 1.0, 2.0, 1.0, 0.5, 1)
    cases = tuple(CaseResult(f"sum/{number}", Status.WRONG, "x" * 800, mismatch) for number in range(100))
    read = report_json.loads(report_json.dumps_within(Report(cases), limit))
    assert [(case.id, case.status) for case in read.cases] == [(case.id, case.status) for case in cases]
    assert {(len(case.message), bool(case.mismatch)) for case in read.cases} == {(kept, kept > 0)}
