"""From an edit in git to the outcome, with the probed code run in this process."""

import ast
import textwrap
from collections import defaultdict

import pytest

from changes.git import Git
from dashboard.exercised import planning
from dashboard.exercised.outcomes import Traced, outcome_of
from dashboard.exercised.planning import plan_for
from opcheck.core.trace import Tally, Trace, place
from opcheck.running.harness.probes import MARK, MARKS, _Prober

BEFORE = """
import functools

EPS = 1
UNUSED = 1
TABLE = {
    "double": lambda x: 2 * x,
    "triple": lambda x: 3 * x,
    "plain": abs,
}


def launch(function):
    return function


def op(x, scale=1):
    '''Cases call this.'''
    y = TABLE["double"](x) + EPS
    y += 0
    if x < 0:
        y = -y
        y += 1

    def pullback(grad):
        return grad * 2

    return max(
        y,
        0,
    )


def fused_moe(x):
    return x
"""


@pytest.fixture(autouse=True)
def _server():
    """None is needed."""


def outcome_after(repo, files, before=None):
    base = repo.commit("Before", before or {"fw/ops.py": BEFORE})
    head = repo.commit("After", files)
    plan = plan_for(Git.open(repo.path), base, head)
    reached, names = set(), {MARKS: defaultdict(int)}
    for path in sorted(repo.path.glob("fw/*.py")):
        name = f"fw/{path.name}"
        lines = next((file.lines for file in plan.watch.files if file.path == name), ())
        tree = ast.parse(path.read_bytes())
        tree.body = [each for each in tree.body if not isinstance(each, ast.Import | ast.ImportFrom)]
        marks = {line: 1000 * len(names) + line for line in lines}
        names[f"marks of {name}"] = {mark: place(name, line) for line, mark in marks.items()}
        names[MARK] = lambda mark: True
        exec(compile(_Prober(marks).visit(tree), name, "exec"), names)
    names[MARK] = lambda mark: reached.add(mark) or True
    names["op"](1)
    places = {
        mark: at for key, own in names.items() if key.startswith("marks of") for mark, at in own.items()
    }
    trace = Trace("", cases=int(bool(reached)), lines=tuple(Tally(places[mark], 1, 1) for mark in reached))
    return outcome_of(plan, {}, [Traced("cpu", "cpu", trace)])


@pytest.mark.parametrize(
    ("old", "new", "share", "missed"),
    [
        ("y += 0", "y -= 0", "all", []),
        ("y = -y", "y = 0 - y", "none", ["op"]),
        ("y += 0\n    if x < 0:\n        y = -y", "y -= 0\n    if x < 0:\n        y = 0 - y", "some", []),
        ("scale=1", "scale=2", "all", []),
        ("grad * 2", "grad + grad", "none", ["op.pullback"]),
        ("        0,\n", "        -1,\n", "all", []),
        ("def fused_moe(x):", "@launch\ndef fused_moe(x, y=0):", "none", ["fused_moe"]),
        ("import functools\n", "import math\n\n\ndef new(x):\n    return x\n", "none", ["new"]),
        ("2 * x", "x + x", "all", []),
        ("3 * x", "x * 3", "none", ["TABLE"]),
        ('"plain": abs', '"plain": round', "none", ["TABLE"]),
        ("EPS = 1", "EPS = 2", "all", []),
        ("UNUSED = 1", "UNUSED = 2", "none", ["UNUSED"]),
        ("    y += 0\n", "", "all", []),
        ("    y += 0\n", "    # y += 0\n", "all", []),
        ("        y += 1\n", "", "none", ["op"]),
        ("        0,\n", "        0,\n        # Why\n", None, []),
        ("Cases call this.", "All cases do.", None, []),
        ("def fused_moe(x):\n    return x\n", "", "unknown", []),
    ],
)
def test_an_edit_counts_as_run_only_where_a_case_reaches_it(repo, old, new, share, missed):
    assert BEFORE.count(old) == 1
    outcome = outcome_after(repo, {"fw/ops.py": BEFORE.replace(old, new)})
    assert (outcome.share, [each.name for each in outcome.missed]) == (share, missed)


def test_a_bom_and_crlf_change_nothing(repo):
    saved = "\ufeff# 算子" + BEFORE.replace("\n", "\r\n")
    edited = saved.replace("y += 0", "y -= 0").replace("    return x\r", "    return +x\r")
    outcome = outcome_after(repo, {"fw/ops.py": edited}, {"fw/ops.py": saved})
    assert (outcome.share, [each.name for each in outcome.missed]) == ("some", ["fused_moe"])


@pytest.mark.parametrize(("kernel", "share"), [("helper", "all"), ("forward", "all"), ("backward", "none")])
def test_a_triton_kernel_has_run_when_it_was_launched(repo, kernel, share):
    files = {
        "fw/helpers.py": """
            import triton
            class triton:
                jit = lambda function: {1: lambda x: x}
            @triton.jit
            def helper(x):
                return "helper's body"
        """,
        "fw/ops.py": """
            from triton import jit
            from fw.helpers import helper
            jit = triton.jit
            @jit
            def forward(x):
                return helper("forward's body")
            @jit
            def backward(x):
                return "backward's body"
            def op(x):
                return forward[1](x)
            def gradient(x):
                return backward[1](x)
        """,
    }
    files = {path: textwrap.dedent(text) for path, text in files.items()}
    edited = {path: text.replace(f"{kernel}'s body", "another") for path, text in files.items()}
    assert outcome_after(repo, edited, files).share == share


@pytest.mark.parametrize(
    ("path", "share"),
    [
        ("README.md", None),
        ("tests/test_ops.py", None),
        ("pyproject.toml", None),
        ("fw/kernel.cu", "unknown"),
        ("fw/ops.yaml", "unknown"),
        ("fw/newer/syntax.py", "unknown"),
    ],
)
def test_other_files_are_no_source_or_cannot_be_traced(repo, path, share):
    assert outcome_after(repo, {path: "not Python at all"}).share == share


def test_a_chain_of_constants_is_followed_within_a_limit(repo, monkeypatch):
    chain = "".join(f"C{number + 1} = C{number}\n" for number in range(50))
    files = {"fw/ops.py": f"C0 = 1\n{chain}def op(x):\n    return C50\n"}
    monkeypatch.setattr(planning, "MOST_READERS", 200)
    marks = [each.mark for each in outcome_after(repo, files, {"README.md": ""}).marked]
    assert (marks[0], marks[-2]) == ("reached", "at_import")


def test_python_past_the_limit_is_not_traced(repo, monkeypatch):
    monkeypatch.setattr(planning, "MOST_PARSED_BYTES", 100)
    assert outcome_after(repo, {"fw/ops.py": BEFORE.replace("y = -y", "y = 0 - y")}).share == "unknown"
