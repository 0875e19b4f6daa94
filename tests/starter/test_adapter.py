"""What the starter adapter keeps, and what it must not."""

import re
import sys

import pytest

from opcheck.core.errors import BadInput
from opcheck.core.report import Status
from opcheck.core.selection import Selection, Tier
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from tests.starter import frameworks


def ops_in(adapter, start=""):
    return set(re.findall(rf"^{start}def op_(\w+)", adapter, re.MULTILINE))


def statuses(repo, folder, ops, tier=Tier.QUICK, device="cpu"):
    launch = Launch(
        str(repo.path / "opwatch_adapter.py"), sys.executable, device, paths=(repo.path / folder,)
    )
    return {case.id: case.status for case in run_suite(launch, Selection(tier, ops=tuple(ops))).cases}


def test_a_tensor_class_gets_only_the_calls_that_agree_with_the_oracle(repo, init):
    repo.commit("Start", frameworks.CLASS_BASED)

    done = init()

    adapter = (repo.path / "opwatch_adapter.py").read_text()
    assert (done.status, "The package is my_framework, in src/." in done.out) == (0, True)
    kept = {"neg", "less_than", "floor", "amax", "permute", "exp", "flip", "nan_to_num"}
    assert ops_in(adapter) - {"transpose"} == kept
    assert ops_in(adapter, "# ") >= {"log", "sqrt"}
    assert "backends" not in adapter
    assert "# sqrt/forward/float32/basic: The process exited with status 3" in adapter

    found = statuses(repo, "src", kept - {"exp", "permute"})
    assert found["neg/backward/float32/basic"] is Status.PASS
    assert found["amax/forward/float32/keepdim"] is found["nan_to_num/forward/float32/nan"] is Status.PASS
    for id in (
        "less_than/forward/float32/y-is-2",
        "amax/backward/float32/basic",
        "neg/backward/float32/transposed",
    ):
        assert found[id] is Status.UNSUPPORTED
    assert {id for id, status in found.items() if status.fails or status is Status.SKIPPED} == set()


def test_functions_on_arrays_get_no_credit_for_what_numpy_does(repo, init):
    repo.commit("Start", frameworks.FUNCTION_BASED)

    assert init().status == 0

    adapter = (repo.path / "opwatch_adapter.py").read_text()
    assert ops_in(adapter) - {"dot"} == {"neg", "exp", "concat", "repeat_interleave"}
    # NumPy's `dot` is `matmul` on matrices alone, and its `repeat` is another op than PyTorch's.
    assert ops_in(adapter, "# ") >= {"matmul", "repeat"}
    assert statuses(repo, ".", ["neg"])["neg/backward/float32/basic"] is Status.PASS


@pytest.mark.thorough
def test_no_case_of_the_full_tier_is_failed_by_a_guess(repo, init):
    repo.commit("Start", frameworks.CLASS_BASED)
    init()
    found = statuses(repo, "src", ["less_than", "amax", "flip", "nan_to_num", "permute"], Tier.FULL)
    assert Status.PASS in found.values()
    assert {id for id, status in found.items() if status.fails or status is Status.SKIPPED} == set()


def test_tensors_that_no_guess_finds_can_be_named(repo, init):
    repo.commit("Start", frameworks.ODD)
    refused = init()
    assert (refused.status, "--to-tensor" in refused.out, repo.git("status", "--short")) == (1, True, "")

    done = init("--to-tensor 'odd.wrap(array)' --to-numpy 'tensor()'")
    adapter = (repo.path / "opwatch_adapter.py").read_text()
    assert (done.status, ops_in(adapter), "# def gradients(" in adapter) == (0, {"neg"}, True)
    with pytest.raises(BadInput, match="does not yet put tensors on cuda"):
        statuses(repo, ".", ["neg"], device="cuda")
