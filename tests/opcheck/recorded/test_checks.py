"""Each check catches its kind of fault with no oracle, and blames no op that only looks faulty."""

import math
from dataclasses import replace

import pytest

from opcheck.core import report_json
from opcheck.core.bound import finding_of
from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.core.verdict import Move, Verdict, compare
from opcheck.recorded import calls
from opcheck.recorded.script import script
from opcheck.running.session import open_session, run_suite
from opcheck.suite import find_recorded
from tests.opcheck.recorded.library import create_library, function, record_docs, replay
from tests.opcheck.scripts import run_script

DOUBLE = "return _map(x, 2 * x.data, 2)"
SYMMETRIC = "Tensor(np.array([[4, 1, 0.5], [1, 3, 0.25], [0.5, 0.25, 2]], 'float32'))"

# The case that fails, how, the check that says so, and the op.
FAULTS = {
    "narrow_formula": (
        "forward/float16/basic", "wrong", "Narrow against wide",
        "return _map(x, x.data * (2.1 if x.dtype == 'float16' else 2), 2)",
    ),
    "narrow_sum": (
        "forward/float32/basic", "wrong", "Narrow against wide",
        "return _map(x, x.data.astype('float16' if x.dtype == 'float32' else x.dtype).sum(-1))",
    ),
    "narrow_slope": (
        "backward/float32/basic", "wrong", "Narrow against wide",
        "return _map(x, 2 * x.data, 2.01 if x.dtype == 'float32' else 2)",
    ),
    "wrong_slope": (
        "backward/float64/basic", "wrong", "Gradient",
        "return _map(x, np.sin(x.data), 1.01 * np.cos(x.data))",
    ),
    "no_slope": ("backward/float64/basic", "wrong", "Gradient", "return _map(x, np.sin(x.data))"),
    "slope_of_negatives": (
        "backward/float64/basic", "wrong", "Gradient", "return _map(x, np.abs(x.data), 1)",
    ),
    "loses_digits": (
        "forward/float32/basic", "imprecise", "Narrow against wide",
        "return _map(x, x.data + 3000 - 3000, 1)",
    ),
    "ignores_layout": (
        "forward/float32/transposed", "wrong", "Same answer",
        "return Tensor(x.data.ravel('K').reshape(x.shape))",
    ),
    "spoils_input": (
        "forward/float32/basic", "wrong", "Same answer", "y = Tensor(x.data + 1)\nx.data[...] = 0\nreturn y",
    ),
    "dies_of_nothing": (
        "forward/float32/empty-axis-0", "crash", "Survives", f"x.data.size or ctypes.string_at(0)\n{DOUBLE}",
    ),
    "dies_of_nan": (
        "forward/float32/nan", "crash", "Survives", f"np.isnan(x.data).any() and os.abort()\n{DOUBLE}",
    ),
    "forgets_nothing": (
        "forward/float32/empty-axis-1", "wrong", "Survives",
        "return Tensor(np.zeros(2000, x.dtype) if x.data.size else np.empty(2000, x.dtype))",
    ),
}  # fmt: skip

INNOCENT = {
    "smooth": function("smooth", "return _map(x, np.tanh(x.data), 1 - np.tanh(x.data) ** 2)"),
    "kinked": function(
        "kinked", "return _map(x, np.maximum(x.data, 0), x.data >= 0)", "Tensor([-1.0, 0.0, 2.0])"
    ),
    "jumps": function("jumps", "return _map(x, np.sign(x.data))", "Tensor([-1.0, 0.0, 2.0])"),
    "straight_through": function("straight_through", "return _map(x, np.rint(x.data * 10) / 10, 1)"),
    "noisy": function("noisy", "return _map(x, x.data + np.random.rand(*x.shape) ** x.data.itemsize, 1)"),
    "noisier": function("noisier", "return _map(x, x.data + np.random.default_rng().random(x.shape), 1)"),
    "clamped": function("clamped", "return _map(x, np.nan_to_num(x.data), 1)", "Tensor([1.0, float('inf')])"),
    "doubled_": function("doubled_", "x.data *= 2\nreturn Tensor(x.data)"),
    "cancels": function("cancels", "return Tensor(((x.data * 3).sum() - x.data.sum() * 3))"),
    "refuses": function(
        "refuses", f"if x.data.ndim != 2 or not x.data.size:\n    raise ValueError\n{DOUBLE}"
    ),
    "only_dense": function("only_dense", f"assert x.data.flags.forc\n{DOUBLE}"),
    "lax": function("lax", f"assert x.shape[1] == 4 or not x.data.size\n{DOUBLE}"),
    "sampled": function("sampled", "return _map(x, np.random.normal(x.data))"),
    "factors": function(
        "factors",
        """
        values, vectors = np.linalg.eigh(x.data)
        order = slice(None, None, 1 if x.dtype == "float64" else -1)
        return Tensor(values[order]), Tensor(vectors[:, order] * order.step)
        """,
        SYMMETRIC,
    ),
    "singular": function(
        "singular",
        "return Tensor(np.linalg.inv(x.data + np.eye(2, dtype=x.dtype) * 3e-7))",
        "Tensor(np.array([[1, 2], [0.5, 1]], 'float32'))",
    ),
    "one_triangle": function(
        "one_triangle",
        """
        whole = np.tril(x.data) + np.tril(x.data, -1).T
        return Tensor(np.linalg.det(whole), (x, lambda up: up * np.linalg.det(whole) * np.linalg.inv(whole)))
        """,
        SYMMETRIC,
    ),
    "middle": function(
        "middle",
        """
        at = np.argsort(x.data, axis=None)[x.data.size // 2]
        return _map(x, x.data.flat[at], np.arange(x.data.size).reshape(x.shape) == at)
        """,
        "Tensor([1.0, 2.0, 2.0, 2.0, 2.0, 5.0, 6.0])",
    ),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    code = "".join([*(function(name, fault[-1]) for name, fault in FAULTS.items()), *INNOCENT.values()])
    launch = create_library(tmp_path_factory.mktemp("library"), code)
    record_docs(launch)
    return launch, {case.id: case for case in replay(launch).cases}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_case_and_names_the_check(run, name):
    case, status, check, _ = FAULTS[name]
    result = run[1][f"lib.{name}/{case}"]
    assert (result.status, result.message[: len(check)]) == (status, check)


@pytest.mark.parametrize("name", INNOCENT)
def test_an_op_that_only_looks_faulty_is_not_blamed(run, name):
    own = [case for case in run[1].values() if case.op == f"lib.{name}"]
    assert [
        (case.id, case.message) for case in own if case.status.fails or case.status is Status.SKIPPED
    ] == []
    assert any(case.status.works for case in own)


def test_a_clean_refusal_is_unsupported(run):
    assert run[1]["lib.refuses/forward/float32/empty-axis-0"].status is Status.UNSUPPORTED
    assert run[1]["lib.only_dense/forward/float32/sliced"].status is Status.UNSUPPORTED
    assert run[1]["lib.lax/forward/float32/empty-axis-0"].status is Status.PASS
    assert run[1]["lib.lax/forward/float32/empty-axis-1"].status is Status.UNSUPPORTED
    assert run[1]["lib.smooth/forward/bfloat16/basic"].status is Status.UNSUPPORTED


def test_a_crash_costs_no_other_case(run):
    own = [case for case in run[1].values() if case.op == "lib.dies_of_nan" and case.status.fails]
    assert [case.id for case in own] == ["lib.dies_of_nan/forward/float32/nan"]


def test_each_script_fails_on_the_fault_and_passes_once_it_is_mended(run, tmp_path):
    launch, _ = run
    recorded = calls.load(launch.calls_file)
    mends = {"wrong_slope": "return _map(x, np.sin(x.data), np.cos(x.data))", "spoils_input": DOUBLE}
    mended = create_library(tmp_path, "".join(function(name, body) for name, body in mends.items()))
    path = tmp_path / "repro.py"
    with open_session(launch, Selection(), None, None) as session:
        for name in ("narrow_formula", "ignores_layout", "dies_of_nothing", "forgets_nothing", *mends):
            case = find_recorded(f"lib.{name}/{FAULTS[name][0]}", recorded)
            finding, _ = session.examine(case)
            path.write_text(script(launch, case, finding))
            done = run_script(path, launch.python)
            assert done.returncode < 0 if finding.status is Status.CRASH else "AssertionError" in done.stderr
            if name in mends:
                path.write_text(script(mended, case, finding))
                assert run_script(path, launch.python).returncode == 0


def test_a_stored_result_gives_the_same_test_as_a_fresh_one(run):
    """A server has no framework to ask."""
    launch, results = run
    result = results["lib.wrong_slope/backward/float64/basic"]
    case = find_recorded(result.id, calls.load(launch.calls_file))
    text = script(launch, case, finding_of(result.status, result.mismatch, "its elements"))
    assert f"- {result.mismatch.expected!r}) <= " in text
    assert "assert" not in script(launch, case, Finding(Status.CRASH)).rpartition("def run")[2]


def test_what_a_change_does_to_recorded_calls(tmp_path):
    def library(**bodies):
        names = ("formula", "reordered", "form", "renamed", "raises", "gone")
        own = dict.fromkeys(names, "return _map(x, (x.data * 0.1) * 3, 0.3)") | bodies
        return "".join(function(name, body, "x=_ramp(3, 4)") for name, body in own.items() if body)

    launch = create_library(tmp_path, library())
    record_docs(launch)
    base = replay(launch)
    assert compare(base, replay(launch, jobs=2)).cases == ()

    changed = library(
        formula="return _map(x, x.data * 0.33, 0.33)",
        reordered="return _map(x, x.data * (0.1 * 3), 0.3)",
        form="return Tensor((x.data * 0.3)[None], (x, lambda upstream: upstream[0] * 0.3))",
        raises="raise ValueError('no')",
        gone="",
    )
    create_library(tmp_path, changed.replace("def renamed(x)", "def renamed(y)"))
    head = report_json.loads(report_json.dumps(replay(launch)))
    comparison = compare(base, head)
    moves = {case.id: case for case in comparison.cases}

    def ops(move):
        return {id.partition("/")[0] for id in comparison.ids(move)}

    assert ops(Move.REGRESSED) == {"lib.raises", "lib.gone"}
    assert moves["lib.raises/forward/float32/basic"].after.status is Status.ERROR
    assert ops(Move.RESULTS_CHANGED) == {"lib.formula", "lib.form"}
    assert 0.03 < moves["lib.formula/forward/float64/basic"].drift < 0.3
    assert moves["lib.form/forward/float32/basic"].drift == math.inf
    only_drift = replace(head, cases=tuple(case for case in head.cases if case.op == "lib.formula"))
    assert compare(base, only_drift).verdict is Verdict.UNCHANGED


def test_what_declared_ops_leave_behind_reaches_no_recorded_call(tmp_path):
    adapter = """
def op_exp(x):
    lib.left_behind = True
    return x
"""
    launch = create_library(
        tmp_path, function("same", f"assert 'left_behind' not in globals()\n{DOUBLE}"), adapter
    )
    record_docs(launch)
    report = run_suite(launch, Selection(ids=("exp/forward/float32/basic", "lib.same/forward/float32/basic")))
    assert [case.status for case in report.cases] == [Status.WRONG, Status.PASS]


def test_another_mode_is_held_against_eager(tmp_path):
    adapter = """
MODES = ("eager", "fast")

def setup(device, mode):
    lib.factor = 2.5 if mode == "fast" else 2
"""
    code = function("twice", "return _map(x, x.data * factor, factor)") + function("same", DOUBLE)
    launch = create_library(tmp_path, code, adapter, mode="fast")
    record_docs(launch)
    failing = {case.id: case.message for case in replay(launch).cases if case.status.fails}
    assert failing["lib.twice/forward/float64/basic"].startswith(
        "Same answer (against eager mode on the CPU)"
    )
    assert not [id for id in failing if id.startswith("lib.same/")]
