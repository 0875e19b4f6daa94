import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.core.confirm import Repeats, mark_flaky, settle, varying
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.verdict import Move, Verdict, compare, mute

CASE = "sum/forward/float32/basic"
FAILING = ["wrong", "error", "crash", "timeout"]
statuses = st.sampled_from(Status)


def report(status, *outcomes, digest=""):
    case = CaseResult(CASE, Status(status), digest=digest, outcomes=tuple(map(Status, outcomes)))
    return Report((case, CaseResult("mean/forward/float32/basic", Status.PASS)))


def repeats(base, head):
    return Repeats.of([report(base[0], *base)], [report(head[0], *head)])


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("pass", "imprecise", "regression"),
        ("pass", "unsupported", "regression"),
        ("imprecise", "unsupported", "regression"),
        *(
            (before, after, "regression")
            for before in ("pass", "imprecise", "unsupported")
            for after in FAILING
        ),
        *((before, after, "fixed") for before in FAILING for after in ("pass", "imprecise", "unsupported")),
        *((before, after, "regression") for before in FAILING[:2] for after in FAILING[2:]),
        *((before, after, "unchanged") for before in FAILING for after in FAILING[:2]),
        *((before, after, "unchanged") for before in FAILING[2:] for after in FAILING[2:]),
        *(("skipped", status, "unchanged") for status in Status),
        *((status, "skipped", "inconclusive" if status.works else "unchanged") for status in Status),
        ("unsupported", "pass", "unchanged"),
        ("imprecise", "pass", "unchanged"),
    ],
)
def test_the_verdict_of_each_move(before, after, verdict):
    assert compare(report(before), report(after)).verdict == verdict


@given(statuses)
def test_nothing_is_blamed_on_a_change_that_changes_nothing(status):
    assert compare(report(status), report(status)).verdict is Verdict.UNCHANGED


def test_changed_bits_are_shown_and_not_blamed():
    comparison = compare(report("pass", digest="a"), report("pass", digest="b"))
    assert (comparison.verdict, comparison.ids(Move.BITS_CHANGED)) == (Verdict.UNCHANGED, [CASE])


@pytest.mark.parametrize("status", ["error", "crash", "timeout", "unsupported", "skipped"])
def test_a_suite_that_computed_nothing_is_never_green(status):
    nothing = Report((CaseResult(CASE, Status(status)),))
    assert compare(nothing, nothing).verdict is Verdict.INCONCLUSIVE


def test_only_the_change_that_breaks_the_import_is_blamed_for_it():
    broken = Report(import_error="SyntaxError")
    assert compare(report("pass"), broken).verdict is Verdict.REGRESSION
    assert compare(broken, broken).verdict is Verdict.INCONCLUSIVE
    assert compare(broken, report("pass")).verdict is Verdict.INCONCLUSIVE


def test_a_mute_covers_only_what_it_matches():
    comparison = compare(report("pass"), report("wrong"))
    assert mute(comparison, {"sum/*": "known"}).verdict is Verdict.UNCHANGED
    assert mute(comparison, {"sum": "known"}).verdict is Verdict.REGRESSION


@pytest.mark.parametrize(
    ("first", "base", "head", "move"),
    [
        (("pass", "wrong"), ["pass", "pass"], ["wrong", "wrong"], Move.REGRESSED),
        (("pass", "wrong"), ["pass", "pass"], ["pass", "crash"], Move.REGRESSED),
        (("pass", "wrong"), ["pass", "pass"], ["pass", "pass"], Move.FLAKY),
        (("pass", "wrong"), ["pass", "wrong"], ["wrong", "pass"], Move.FLAKY),
        (("wrong", "pass"), ["wrong", "pass"], ["pass", "pass"], Move.FIXED),
        (("wrong", "pass"), ["wrong", "wrong"], ["pass", "wrong"], Move.FLAKY),
        (("wrong", "pass"), ["pass", "pass"], ["pass", "pass"], Move.FLAKY),
    ],
)
def test_repeats_settle_a_move(first, base, head, move):
    assert settle(compare(*map(report, first)), repeats(base * 13, head * 13)).ids(move) == [CASE]


@given(st.lists(statuses, min_size=1))
def test_a_case_that_does_the_same_on_both_sides_is_never_blamed(seen):
    settled = settle(compare(report("pass"), report("wrong")), repeats(seen, seen))
    assert settled.verdict is not Verdict.REGRESSION


def test_a_move_that_could_not_be_repeated_is_neither_red_nor_green():
    settled = settle(compare(report("pass"), report("wrong")), repeats(["pass"], ["skipped"]))
    assert settled.verdict is Verdict.INCONCLUSIVE


def test_only_cases_that_varied_are_repeated_further():
    comparison = compare(report("pass"), report("wrong"))
    assert not varying(comparison, repeats(["pass"] * 5, ["wrong"] * 5))
    assert varying(comparison, repeats(["pass"] * 5, ["wrong", "pass"]))


def test_a_case_that_passes_on_a_rerun_is_flaky():
    base = head = report("pass")
    assert mark_flaky(compare(base, head), base, head, [report("crash")]).ids(Move.FLAKY) == [CASE]


def test_a_run_of_nothing_but_inherited_ops_is_not_green():
    cases = (CaseResult("sum/a", Status.PASS), CaseResult("mine/a", Status.UNSUPPORTED))
    assert compare(Report(cases), Report(cases)).verdict == "unchanged"
    assert compare(Report(cases), Report(cases, inherited=("sum",))).verdict == "inconclusive"
