import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opcheck
from opcheck.core.dtypes import F64, DType
from opcheck.core.errors import BadInput
from opcheck.core.kinds import kinds_of
from opcheck.core.report_json import CASE_ID
from opcheck.core.selection import Selection, Tier
from opcheck.ops import OPS
from opcheck.suite import find, select

QUICK = select(Selection())
FULL = select(Selection(Tier.FULL))


def test_ids_are_unique_and_the_full_tier_holds_the_quick_one():
    ids = {case.id for case in FULL}
    assert len(ids) == len(FULL)
    assert ids > {case.id for case in QUICK}
    assert all(CASE_ID.fullmatch(id) and id.count("/") == 3 for id in ids)


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)
def test_the_quick_tier_holds_each_type_direction_and_kind(op):
    cases = [case for case in QUICK if case.op is op]
    assert len({(case.setup.dtype, case.setup.backward) for case in cases}) == len(DType) * (
        1 + bool(op.backward)
    )
    fitting = {case.name for case in FULL if case.op is op} & {kind.name for kind in kinds_of(op)}
    more_of_a_kind = ("width-", "rank-", "row-of-1", "rows-past-", *op.rare_variants)
    assert {name for name in fitting if not name.startswith(more_of_a_kind)} <= {case.name for case in cases}


def test_a_case_is_the_same_however_it_is_selected_and_the_seed_changes_its_inputs():
    case = QUICK[0]
    assert find(case.id).arrays()["x"].tobytes() == case.arrays()["x"].tobytes()
    assert find(case.id, seed=1).arrays()["x"].tobytes() != case.arrays()["x"].tobytes()


def test_every_pattern_of_a_16_bit_type_is_there():
    x = find("cast/forward/bfloat16/all-patterns").arrays()["x"]
    assert (x.dtype.name, np.unique(x.view(np.uint16)).size) == ("bfloat16", 2**16)


def test_the_oracle_answers_a_sample_of_the_pairs():
    for case in FULL[::7]:
        if math.prod(case.setup.shape) < 2**14:
            assert case.expect(case.arrays()), case.id


@pytest.mark.parametrize("op", [op for op in OPS if op.backward], ids=lambda op: op.name)
def test_gradients_match_central_differences_of_the_forward_oracle(op):
    names = {"basic", *op.variants, *op.rare_variants}
    rng, step = np.random.default_rng(0), 1e-6
    for case in FULL:
        if case.op is op and case.setup.backward and case.setup.dtype is F64 and case.name in names:
            arrays = {name: array.astype(float) for name, array in case.arrays().items()}
            gradients, upstream = case.expect(arrays), arrays.pop("upstream")
            for name in case.differentiated:
                direction = rng.normal(size=arrays[name].shape)
                inputs = dict.fromkeys(case.setup.absent) | arrays | case.attributes
                above, below = (
                    op.forward(**inputs | {name: arrays[name] + sign * step * direction})["out"].value
                    for sign in (1, -1)
                )
                slope = ((above - below) * upstream).sum() / (2 * step)
                assert (gradients[f"{name}.grad"].value * direction).sum() == pytest.approx(
                    slope, rel=1e-5
                ), case.id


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
