"""Drawn cases, their ids, and the search for those that fail."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest

from opcheck import cli
from opcheck.core.errors import BadInput
from opcheck.core.op import change
from opcheck.core.report import Status
from opcheck.core.selection import Selection, Tier
from opcheck.fuzz import search
from opcheck.fuzz.drawn import from_id
from opcheck.fuzz.draws import draws, simpler
from opcheck.ops import OPS
from opcheck.running.session import run_suite
from opcheck.suite import find, ops_named, select
from tests.opcheck.toy import create_toy

[SUM] = ops_named(["sum"])
EXACT = """
import numpy as np

def total(x, axis, keepdim):
    if x.dtype != np.float32:
        raise NotImplementedError(x.dtype)
    axis = tuple(axis) if isinstance(axis, list) else axis
    with np.errstate(all="ignore"):
        result = np.asarray(x.sum(axis, np.float64, keepdims=keepdim))
        return np.asarray(result + {error}, np.float32)
"""
# No case of the suite has such rows.
UNUSUAL = EXACT.format(error="(x.ndim > 1 and x.size > 0 and 18 <= x.shape[-1] <= 30)")


def count_steps(monkeypatch):
    """For the search, each look at the clock takes a second, so that what it draws follows no machine."""
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=count().__next__))


def some(op, number, seed=0):
    return list(filter(None, islice(draws(op, seed), number)))


def same_call(one, other):
    arrays, others = one.arrays(), other.arrays()
    assert (one.id, one.setup.shape, repr(one.attributes)) == (
        other.id,
        other.setup.shape,
        repr(other.attributes),
    )
    assert {name: each.tobytes() for name, each in arrays.items()} == {
        name: each.tobytes() for name, each in others.items()
    }


def test_every_op_gives_valid_draws_and_each_id_makes_its_case_again():
    for op in OPS:
        case = next(filter(None, islice(draws(op, 0), 200)), None)
        assert case, op.name
        for each in (case, *islice(simpler(case), 2)):
            again = from_id(op, each.id)
            assert op.accepts(again.setup)
            assert (again.setup.shape, again.kinds and again.kinds[0].name) == (
                each.setup.shape,
                each.kinds and each.kinds[0].name,
            )


def test_an_id_gives_the_same_inputs_whatever_the_selection_and_the_ops_other_kinds():
    grown = replace(SUM, variants={"new": change(attributes={"axis": 0}), **SUM.variants})
    for case in some(SUM, 12):
        same_call(case, find(case.id, seed=5))
        same_call(case, from_id(grown, case.id))
        for selection in (Selection(ids=(case.id,), seed=3), Selection(Tier.FULL, case.id)):
            [selected] = select(selection)
            same_call(case, selected)


def test_version_1_draws_what_it_always_drew():
    cases = [find(f"exp/forward/float32/fuzz-v1-{seed}") for seed in (0, 1, 2, 81734)]
    assert [case.setup.shape for case in cases] == [(64, 132), (13, 1021), (65, 213), (12, 18)]
    assert cases[0].arrays()["x"].flat[0] == np.float32(-1.3467263)


def test_shrinking_keeps_the_first_values():
    whole, cut = (find(f"exp/forward/float32/fuzz-v1-7+shape-{size}").arrays()["x"] for size in (40, 5))
    assert whole[:5].tolist() == cut.tolist()


def test_draws_vary_in_every_way():
    cases = some(SUM, 300)
    assert {len(case.setup.shape) for case in cases} >= {1, 2, 3, 4, 5}
    assert {case.setup.dtype for case in cases} == set(SUM.dtypes)
    assert {case.setup.backward for case in cases} == {False, True}
    assert max(len(case.kinds) for case in cases) >= 3
    assert {case.id for case in cases}.isdisjoint(case.id for case in some(SUM, 50, seed=1))


@pytest.mark.parametrize(
    ("id", "complaint"),
    [
        ("sum/forward/float32/fuzz-v2-7", "drawn by version 2 of the fuzzer, and this is version 1"),
        ("sum/forward/float32/fuzz-v1-", "not the id of a drawn case"),
        ("sum/forward/float32/fuzz-v1-" + "9" * 5000, "not the id of a drawn case"),
        ("sum/forward/float31/fuzz-v1-7", "not run forward in 'float31'"),
        ("sum/backward/float32/fuzz-v1-7+nan", "no kind 'nan' to run backward"),
        ("sum/forward/float32/fuzz-v1-7+shape-8000x8000", "too large"),
        ("sum/forward/float32/fuzz-v1-7+row-of-1m", "too large"),
        ("sum/forward/float32/fuzz-v1-7+nan+nan", "no valid call"),
        ("group_norm/forward/float32/fuzz-v1-7+shape-3", "no valid call"),
    ],
    ids=lambda value: value[:50],
)
def test_an_id_that_cannot_be_made_says_why_and_as_a_find_is_left_out(id, complaint):
    for attempt in (lambda: find(id), lambda: select(Selection(keyword=id))):
        with pytest.raises(BadInput, match=complaint):
            attempt()
    plain = Selection(ops=(id.partition("/")[0],))
    made = f"{plain.ops[0]}/forward/float32/fuzz-v1-7"
    ids = [case.id for case in select(replace(plain, finds=(id, made)))]
    assert ids == [*(case.id for case in select(plain)), made]


def test_a_fault_of_an_unusual_shape_is_found_once_shrunk_and_reproduced(tmp_path, capsys, monkeypatch):
    count_steps(monkeypatch)
    launch = create_toy(tmp_path, UNUSUAL)
    options = ["--target", launch.target, "--path", str(launch.paths[0])]

    assert cli.main(["fuzz", *options, "--seconds", "1200", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    [found] = report["cases"]
    assert (found["status"], found.get("same_as"), report["drawn"] > 50) == ("wrong", None, True)
    case = find(found["id"])
    assert (case.kinds, case.setup.shape[:-1], 18 <= case.setup.shape[-1] <= 30) == ((), (1,), True)

    assert cli.main(["repro", found["id"], *options, "-o", str(tmp_path / "repro.py")]) == 0
    assert (
        b"AssertionError"
        in subprocess.run([sys.executable, tmp_path / "repro.py"], capture_output=True).stderr
    )
    [again] = search.fuzz(launch, 4000, seed=1, known=[found["id"]]).cases
    assert again.same_as == found["id"]


def test_a_cause_that_the_suite_fails_is_named_once(tmp_path, monkeypatch):
    count_steps(monkeypatch)
    report = search.fuzz(create_toy(tmp_path, EXACT.format(error="(x.size > 0)")), 200)
    assert [case.same_as for case in report.cases] == ["sum/forward/float32/basic"]


def test_a_failure_that_does_not_come_again_is_no_find(tmp_path, monkeypatch):
    count_steps(monkeypatch)
    once = "(x.size > 0 and not os.path.exists(mark) and not os.mkdir(mark))"
    launch = create_toy(tmp_path, f"mark = {str(tmp_path / 'mark')!r}" + EXACT.format(error=once))
    report = search.fuzz(launch, 100)
    assert (report.cases, (tmp_path / "mark").exists()) == ((), True)


def test_a_call_that_the_oracle_refuses_too_is_no_fault_of_the_framework(tmp_path):
    (tmp_path / "ops.py").write_text(
        "from opcheck.ops.declare import *\n"
        "OPS = [Op('sum', (Input('x'),), lambda x, **_: {'out': Exact(x[3])},"
        " attributes={'axis': 0, 'keepdim': False})]"
    )
    launch = create_toy(tmp_path, "def total(x, *_):\n    return x[3]", ops_file=tmp_path / "ops.py")
    ids = tuple(f"sum/forward/float32/fuzz-v1-0+shape-{rows}x2" for rows in (3, 4))
    assert [case.status for case in run_suite(launch, Selection(ids=ids)).cases] == [
        Status.SKIPPED,
        Status.PASS,
    ]


def test_a_slow_op_gets_no_more_time_than_a_fast_one(monkeypatch):
    clock, spent = [0], {1: 0, 10: 0}
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=lambda: clock[0]))

    def hunt(cost):
        def step():
            clock[0] += cost
            spent[cost] += cost

        return SimpleNamespace(step=step, finds=[])

    search._share([hunt(1), hunt(10)], 200, None, SimpleNamespace(is_set=bool))
    assert spent == {1: 100, 10: 100}


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        (["--seconds", "60"], 0, "0 found"),
        (["--op", "exp"], 2, "could run none of the drawn cases"),
        (["--op", "summ"], 2, "no op 'summ'"),
        *((["--seconds", bad], 2, "finite number above 0") for bad in ("0", "nan", "inf", "soon")),
    ],
)
def test_the_command_is_green_only_where_cases_ran(tmp_path, capsys, monkeypatch, options, status, said):
    count_steps(monkeypatch)
    launch = create_toy(tmp_path, EXACT.format(error="0"))
    assert cli.main(["fuzz", "--target", launch.target, "--path", str(launch.paths[0]), *options]) == status
    assert said in "".join(capsys.readouterr())
