import ast
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opcheck.core import report_json
from opcheck.core.selection import Selection
from opcheck.core.trace import Tally, Trace, Watch, WatchedFile, joined
from opcheck.registry.edited_kernels import EditedKernel
from opcheck.running.harness.probes import MARK, MARKS, _Prober, source_digest
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from tests import toy
from tests.opcheck.test_frameworks import launch_of

SOURCE = """\
import ctypes
import numpy as np


def at_import():
    return 1


def total(x, axis, keepdim):
    import toy_lazy, toy_built
    if x.ndim == 5:
        ctypes.string_at(0)
    return np.asarray(np.sum(x, axis, np.float64, keepdims=keepdim), np.float32)


at_import()
"""
KERNELS = 'def kernels_run():\n    return [("add", ""), ("cast", "float64"), ("no name!", "")]\n'


def test_a_trace_says_which_cases_reached_each_line_and_alters_no_result(tmp_path):
    for name, text in {
        "toy.py": SOURCE,
        "toy_lazy.py": "import toy\ntoy.at_import()\n",
        "toy_built.py": "rewritten = True\n",
        "adapter.py": toy.ADAPTER.replace('"toy"', '("toy_built", "toy")') + KERNELS,
    }.items():
        (tmp_path / name).write_text(text)
    files = (
        WatchedFile("src/toy.py", source_digest(SOURCE.encode()), (6, 12, 13)),
        WatchedFile("src/toy_built.py", "as it is in git", (1,)),
    )
    launch = Launch(str(tmp_path / "adapter.py"), sys.executable, paths=(tmp_path,))
    selection = Selection(keyword="forward/float32", ops=("sum",))
    plain = run_suite(launch, selection)
    traced = run_suite(replace(launch, watch=Watch(files, kernels=True)), selection)

    def results(report):
        return [replace(case, seconds=0) for case in report.cases]

    assert results(traced) == results(plain)
    assert plain.trace is None
    passed = sum(case.status == "pass" for case in plain.cases)
    assert traced.trace.lines == (
        Tally("src/toy.py:12", 1, 0, ("sum",)),
        Tally("src/toy.py:13", passed, passed),
    )
    assert traced.trace.cases == passed + 1 > 2
    assert [each.place for each in traced.trace.kernels] == ["add float32", "cast float64"]
    assert traced.trace.unprobed == ("src/toy_built.py",)
    assert report_json.loads(report_json.dumps(traced)).trace == traced.trace


@pytest.mark.thorough
@pytest.mark.parametrize("target", ["paddle", "torch"])
def test_a_real_framework_says_which_kernels_each_case_dispatched(target):
    ids = [f"layer_norm/{way}/float32/basic" for way in ("forward", "backward")] + [
        "sum/forward/float64/basic"
    ]
    report = run_suite(replace(launch_of(target), watch=Watch(kernels=True)), Selection(ids=tuple(ids)))

    def cases(op, backward, dtype):
        kernel = EditedKernel((op,), backward, dtypes=(dtype,))
        return {each.cases for each in report.trace.kernels if kernel.is_run_by(*each.place.split(" "))}

    assert [case.status for case in report.cases] == ["pass"] * 3
    assert (cases("layer_norm", False, "float32"), cases("layer_norm", True, "float32")) == ({2}, {1})
    assert (cases("sum", False, "float64"), cases("sum", True, "float64")) == ({1}, set())


def block(body):
    indented = body.map(lambda lines: [f"  {line}" for line in lines])
    forms = [
        st.tuples(st.just([head]), indented, st.just([tail]), indented)
        for head, tail in [
            ("if x % 2:", "else:"),
            ("if x % 3:", "elif x > 2:"),
            ("for _ in range(x % 3):", "else:"),
            ("try:", "except ZeroDivisionError:"),
        ]
    ]
    return (st.one_of(forms) | st.tuples(body, body)).map(lambda parts: list(chain(*parts)))


SIMPLE = ["x += 1", "x = x * 3 % 7", "x = 6 // (x % 2)", "return x", "x = (lambda y: y and y + 1)(x)"]


@settings(max_examples=60)
@given(st.recursive(st.sampled_from(SIMPLE).map(lambda line: [line]), block, max_leaves=8), st.integers(0, 6))
def test_probes_see_what_pythons_own_tracer_sees(body, x):
    source = "def f(x):\n  'Its docstring.'\n" + "".join(f"  {line}\n" for line in body)
    statements = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt))
    # Python may leave out a `try:`, which does nothing.
    lines = {node.lineno for node in statements if not isinstance(node, ast.Try)} - {1, 2}
    seen, probed = set(), set()

    def tracer(frame, event, _):
        seen.update([frame.f_lineno] * (event == "line"))
        return tracer

    def result(tree, trace):
        names = {MARKS: defaultdict(int), MARK: lambda line: probed.add(line) or True}
        exec(compile(tree, "f", "exec"), names)
        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            return names["f"].__doc__, names["f"](x)
        except ZeroDivisionError as error:
            return error.__traceback__.tb_next.tb_lineno
        finally:
            sys.settrace(earlier)

    with_probes = _Prober({line: line for line in lines | {2}}).visit(ast.parse(source))
    assert result(with_probes, None) == result(ast.parse(source), tracer)
    assert probed == seen & lines


def test_traces_of_other_ops_add_up_and_one_of_another_watch_gives_way():
    one = Trace("w", ("sum",), 3, (Tally("a.py:1", 3, 3),))
    other = Trace("w", ("mean",), 2, (Tally("a.py:1", 2, 0, ("mean",)),))
    assert joined(one, other) == Trace("w", ("mean", "sum"), 5, (Tally("a.py:1", 5, 3, ("mean",)),))
    assert joined(one, one) == one
    assert joined(replace(one, watch="earlier"), other) == other
