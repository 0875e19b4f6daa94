import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opcheck
from opcheck.core.case import Case
from opcheck.core.dtypes import widen_exactly
from opcheck.core.errors import BadInput
from opcheck.core.kinds import kinds_of
from opcheck.core.op import change
from opcheck.core.report_json import CASE_ID
from opcheck.core.selection import Selection, Tier
from opcheck.ops import OPS
from opcheck.running.harness.arguments import first_output
from opcheck.suite import find, select

MORE_OF_A_KIND = re.compile(r"(nan-at-)?width-|rank-|row-of-16?m|rows-past-|\w+-i[sn]-")

each_op = pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)


def cases_of(op, tier):
    return select(Selection(tier, ops=(op.name,)))


def plain_cases(op, dtype, backward):
    """`basic` and the op's own variants."""
    changes = {"basic": change(), **op.variants, **op.rare_variants, **op.main_variants}
    cases = [Case(op, name, each(op.setup(dtype, backward))) for name, each in changes.items()]
    return [case for case in cases if op.accepts(case.setup)]


@each_op
def test_the_full_tier_holds_the_quick_one_and_its_oracle_answers(op):
    quick, full = cases_of(op, Tier.QUICK), cases_of(op, Tier.FULL)
    ids = {case.id for case in full}
    assert len(ids) == len(full)
    assert ids > {case.id for case in quick}
    assert all(CASE_ID.fullmatch(id) and id.count("/") == 3 for id in ids)

    assert {case.setup.dtype for case in quick} == set(op.dtypes)
    backward = {case.setup.dtype for case in quick if case.setup.backward}
    assert backward == {each for each in op.dtypes if op.backward and each.is_differentiable}
    fitting = {case.name for case in full} & {kind.name for kind in kinds_of(op)} - set(op.rare_variants)
    assert {name for name in fitting if not MORE_OF_A_KIND.match(name)} <= {case.name for case in quick}

    for case in full[:: max(len(full) // 12, 1)]:
        if math.prod(case.setup.shape) < 2**12:
            assert case.expect(case.arrays()), case.id


def test_a_case_is_the_same_however_it_is_selected_and_the_seed_changes_its_inputs():
    case = select(Selection(ops=("sum",)))[0]
    assert find(case.id).arrays()["x"].tobytes() == case.arrays()["x"].tobytes()
    assert find(case.id, seed=1).arrays()["x"].tobytes() != case.arrays()["x"].tobytes()


def test_every_pattern_of_a_16_bit_type_is_there():
    x = find("cast/forward/bfloat16/all-patterns").arrays()["x"]
    assert (x.dtype.name, np.unique(x.view(np.uint16)).size) == ("bfloat16", 2**16)


def loss(case, arrays, upstream):
    outputs = Case(case.op, case.name, change(backward=False)(case.setup)).expect(arrays)
    return (outputs[first_output(case.op.outputs)].value * upstream.conj()).real.sum()


@pytest.mark.parametrize("op", [op for op in OPS if op.backward], ids=lambda op: op.name)
def test_gradients_match_central_differences_of_the_forward_oracle(op):
    rng, step, checked = np.random.default_rng(0), 1e-6, set()
    widest = {each.numpy.kind == "c": each for each in reversed(op.dtypes) if each.is_differentiable}
    cases = [case for dtype in widest.values() for case in plain_cases(op, dtype, backward=True)]
    for case in cases:
        arrays = {name: widen_exactly(array) for name, array in case.arrays().items()}
        gradients, upstream = case.expect(arrays), arrays.pop("upstream")
        for name in case.differentiated:
            real, imaginary = rng.normal(size=(2, *arrays[name].shape))
            direction = real + 1j * imaginary if np.iscomplexobj(arrays[name]) else real
            moved = (arrays | {name: arrays[name] + sign * step * direction} for sign in (1, 0, -1))
            above, here, below = (loss(case, each, upstream) / step for each in moved)
            # A kink or an infinity has no slope.
            if above - here == pytest.approx(here - below, rel=1e-2, abs=1e-3):
                claimed = (gradients[f"{name}.grad"].value * direction.conj()).real.sum()
                assert claimed == pytest.approx((above - below) / 2, rel=1e-5, abs=1e-6), (case.id, name)
                checked.add(name)
    assert checked == {name for case in cases for name in case.differentiated}


@pytest.mark.parametrize("selection", [Selection(keyword="nonsense"), Selection(ids=("sum/x",))])
def test_an_empty_selection_is_bad_input(selection):
    with pytest.raises(BadInput, match="No case"):
        select(selection)


def test_the_version_follows_what_decides_a_result(tmp_path):
    copy = shutil.copytree(Path(opcheck.__file__).parent, tmp_path / "opcheck")

    def version_after_editing(name):
        with (copy / name).open("a") as file:
            file.write("# edited\n")
        code = "from opcheck.suite import suite_version; print(suite_version())"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    assert version_after_editing("cli.py") == version_after_editing("sample/story.py")
    assert version_after_editing("targets/torch.py") != version_after_editing("core/bound.py")
