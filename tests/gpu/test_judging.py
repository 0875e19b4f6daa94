"""Judging in slabs, by the oracle and by the kernels, must agree with judging the whole."""

import numpy as np
import pytest

from opcheck.core import fills
from opcheck.core.dtypes import BF16, F16, F32, widen
from opcheck.core.expectation import PASSED
from opcheck.core.forms import real_part
from opcheck.core.judge import judge, precision_of
from opcheck.core.report import Status
from opcheck.gpu import reference
from opcheck.gpu.generation import has_recipe
from opcheck.running.large import judging
from opcheck.running.large.judging import judge_in_slabs
from opcheck.running.large.slabs import Slab, piece
from tests.gpu.cases import case_of
from tests.gpu.shrunk import LARGE, MODEL, SHRUNK, SHRUNK_MODEL

INDEXED = [case for case in SHRUNK_MODEL if case.op.kernels.indices and case.setup.backward]


class InMemory:
    chunk = 700

    def __init__(self, outputs):
        self.forms = outputs

    def read(self, name, start, count):
        return self.forms[name].ravel()[start : start + count]


@pytest.fixture(params=["oracle", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def judged(request, monkeypatch):
    monkeypatch.setattr(judging, "ORACLE_ELEMENTS", 256)
    makers = {
        "oracle": lambda: None,
        "emulated": lambda: request.getfixturevalue("emulate")(),
        "gpu": lambda: request.getfixturevalue("gpu"),
    }
    device = makers[request.param]()
    return lambda case, outputs: judge_in_slabs(case, InMemory(outputs), "eager", device)


def right_outputs(case):
    outputs, arrays = {}, case.arrays()
    for name, expectation in case.expect(arrays).items():
        close, quant_scale = real_part(expectation)
        if quant_scale:
            outputs[name] = np.clip(np.rint(close.value * quant_scale), -127, 127).astype(np.int8)
        else:
            usual = precision_of(case, arrays, name, "eager").allowed[0]
            dtype = np.dtype(expectation.dtypes[-1 if name == "out" else 0] if expectation.dtypes else usual)
            value = BF16.round(expectation.value) if dtype == BF16.numpy else expectation.value
            outputs[name] = np.array(value).astype(dtype)
    return outputs


def test_every_case_of_these_tiers_is_filled_by_index_alone():
    """The host makes what has no recipe, which must be small."""
    for operand in (each for case in LARGE + MODEL for each in case.operands() if not has_recipe(each)):
        assert operand.blank.count <= 2**20
        assert piece(operand, 100, 50).make().tobytes() == operand.make().ravel()[100:150].tobytes()


@pytest.mark.parametrize("case", [*SHRUNK[::7], *INDEXED], ids=lambda case: case.id)
def test_slabs_put_together_are_the_whole(case):
    parts = [slab.arrays() for slab in Slab(case, 0, case.setup.shape[0]).parts(100)]
    for name, whole in case.arrays().items():
        joined = (
            parts[-1][name]
            if parts[0][name].shape == whole.shape
            else np.concatenate([each[name] for each in parts])
        )
        assert joined.tobytes() == whole.tobytes()


def test_right_outputs_pass_and_one_wrong_element_of_any_output_is_found(judged):
    for case in SHRUNK + SHRUNK_MODEL:
        outputs = right_outputs(case)
        assert judged(case, outputs).status is Status.PASS, case.id
        for name, right in outputs.items():
            wrong = right.copy()
            wrong.flat[-1] = ~right.flat[-1] if right.dtype.kind in "bi" else 2 * widen(right).flat[-1] + 64
            finding = judged(case, {**outputs, name: wrong})
            assert (finding.status, finding.output) == (Status.WRONG, name), case.id
            assert finding.mismatch.index == tuple(size - 1 for size in right.shape)
            assert finding.mismatch.shape == right.shape


@pytest.mark.parametrize("dtype", [F32, F16, BF16])
@pytest.mark.parametrize("op", ["layer_norm", "softmax", "expm1"])
def test_the_status_changes_at_the_same_error_as_for_the_whole(judged, op, dtype):
    case, seen = case_of(op, (40, 48), dtype), set()
    right, arrays = right_outputs(case)["out"], case.arrays()
    for ulps in 2 ** np.arange(0, 11):
        got = right.copy()
        got.view(f"u{got.itemsize}")[29, 7] += np.uint16(ulps)
        status = judge(case, arrays, {"out": got}, "eager").status
        assert judged(case, {"out": got}).status is status
        seen.add(status)
    assert seen >= {Status.WRONG, Status.PASS if dtype is F32 else Status.IMPRECISE}


def test_a_wrong_element_is_not_hidden_by_imprecise_ones(judged):
    case = case_of("rms_norm", (40, 48))
    got = right_outputs(case)["out"]
    got.view(np.uint16)[::2] += 1
    got.view(np.uint16)[1::2] -= 1
    assert judged(case, {"out": got}).status is Status.IMPRECISE
    got[33, 5] += 1
    assert judged(case, {"out": got}).mismatch.index == (33, 5)


def test_truncation_is_wrong_and_not_imprecise(judged):
    case = case_of("exp", (4000,))
    exact = np.exp(widen(case.arrays()["x"])).astype(np.float32)
    truncated = (exact.view(np.uint32) >> 16).astype(np.uint16).view(BF16.numpy)
    assert judged(case, {"out": truncated}).status is Status.WRONG


def test_quantised_outputs_are_judged(judged):
    case = case_of("fused_layer_norm", (40, 48), attributes={"quant_scale": 63.5})
    outputs = right_outputs(case)
    assert judged(case, outputs).status is Status.PASS
    outputs["out"][31, 3] ^= 32
    assert judged(case, outputs).mismatch.index == (31, 3)


def test_what_has_no_kernel_goes_to_the_oracle(judged):
    case = case_of("add", (40, 48), F32, hints={"second": "row"})
    outputs = right_outputs(case)
    assert judged(case, outputs) == PASSED
    outputs["out"][37] += 1
    assert judged(case, outputs).mismatch.index[0] == 37


@pytest.mark.parametrize("values", [fills.ordinary, fills.large_mean, fills.small_variance])
def test_the_kernels_alone_pass_a_right_variance_and_say_where(emulate, monkeypatch, values):
    monkeypatch.setattr(judging.Inspection, "_by_oracle", lambda *_: pytest.fail("the oracle was asked"))
    case = case_of("fused_layer_norm", (40, 48), F32, values=values)
    finding = judge_in_slabs(case, InMemory(right_outputs(case)), "eager", emulate())
    assert (finding.status, finding.judged_on) == (Status.PASS, "emulated (sm_90)")


@pytest.mark.parametrize("case", INDEXED, ids=lambda case: case.id)
def test_the_kernels_alone_find_each_slabs_own_labels_and_positions(emulate, monkeypatch, case):
    monkeypatch.setattr(judging.Inspection, "_by_oracle", lambda *_: pytest.fail("the oracle was asked"))
    outputs = InMemory(right_outputs(case))
    outputs.chunk = 24
    assert judge_in_slabs(case, outputs, "eager", emulate()).status is Status.PASS


def test_the_model_tier_is_at_real_sizes_within_its_budget_and_all_for_the_kernels():
    sizes = [
        each.blank.count * each.blank.stored.numpy.itemsize for case in MODEL for each in case.operands()
    ]
    assert (max(sizes), sum(sizes) < 15e9) == (2**28, True)
    assert all(reference.covers(case) for case in MODEL)
    for op in (
        "layer_norm",
        "rms_norm",
        "fused_layer_norm",
        "fused_rms_norm",
        "fused_bias_dropout_residual_layer_norm",
    ):
        for backward in (False, True):
            shapes = [
                case.setup.shape for case in MODEL if (case.op.name, case.setup.backward) == (op, backward)
            ]
            assert {768, 4096, 16384} <= {shape[-1] for shape in shapes}
            assert min(shape[0] for shape in shapes) > 2000


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda outputs: outputs.pop("weight.grad"), "weight.grad is missing"),
        (lambda outputs: outputs.update({"x.grad": outputs["x.grad"][:-1]}), "has shape (39, 48)"),
        (lambda outputs: outputs.update({"bias.grad": widen(outputs["bias.grad"])}), "is float64"),
    ],
)
def test_the_form_of_the_outputs_is_checked(judged, change, complaint):
    case = case_of("layer_norm", (40, 48), backward=True)
    outputs = right_outputs(case)
    change(outputs)
    assert complaint in judged(case, outputs).message


def test_a_shape_that_wrapped_is_wrong_with_no_input_held(judged):
    case = case_of("shape", (2**31 + 8,))
    assert judged(case, {"out": np.int64([2**31 + 8])}).status is Status.PASS
    assert "is -2147483640, expected 2147483656" in judged(case, {"out": np.int32([-(2**31) + 8])}).message
