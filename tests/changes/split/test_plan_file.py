import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from changes.diffs import FileChange
from changes.hunks import Hunk
from changes.split.edits import Edit
from changes.split.plan_file import read_plan, write_plan
from changes.split.plans import Plan, PlanError, PlannedPart, Unit


def plan_with(cut, whole, title="First"):
    """`cut` has a hunk in each of two parts."""
    first, second = (Unit(cut, f"{n}" * 20, Hunk(0, 0, n, n + 1), 1, 0) for n in range(2))
    parts = [(title, (first, Unit(whole, "a" * 20, None, 0, 0))), ("Second", (second,))]
    return Plan("", "", ("",), tuple(PlannedPart(*each, reason="As it is.") for each in parts))


WORDS = st.text("a @#[]\"'\\\n\r\t\0\x7f\x85\u2028算😀", min_size=1)


@settings(max_examples=30)
@given(WORDS, WORDS, st.binary())
def test_any_plan_is_read_as_it_was_written(path, title, line):
    plan = plan_with(path, f"{path}/x", title)
    edit = Edit(FileChange("A", b"", b"", ("", ""), ("", "")), [], [line, line])
    assert read_plan(write_plan(plan, {path: edit}).encode(), plan) == plan


def test_a_path_stands_for_the_hunks_that_no_other_line_names():
    plan = plan_with("a.py", "b.py")
    read = read_plan(b'part = [{files = ["a.py @1111111111"]}, {}, {files = ["a.py", "b.py"]}]', plan)
    assert [part.key for part in read.parts] == [part.key for part in reversed(plan.parts)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'part = [{files = ["a.py"]}]', "no part has b.py"),
        (b'part = [{files = ["b.py", "a.py @0000000000"]}]', "no part has a.py @1111111111"),
        (b'part = [{files = ["a.py", "b.py"]}, {files = ["b.py"]}]', "b.py is in parts 1 and 2"),
        (b'part = [{files = ["c.py"]}]', "part 1 has 'c.py', which is not in this change"),
        (b'part = [{file = ["a.py"]}]', "part 1 file: Extra inputs"),
        (b'part = [{title = "", files = ["a.py", "b.py"]}]', "a title has"),
        (b"[[part]\n", "not TOML.*line 1"),
        ("[[part]]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_plan_that_cannot_be_used_says_why(content, cause):
    with pytest.raises(PlanError, match=cause):
        read_plan(content, plan_with("a.py", "b.py"))
