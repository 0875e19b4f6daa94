"""What the adapters do on a GPU, against stand-ins that follow each framework's source."""

import subprocess
import sys
from pathlib import Path

import pytest

from opcheck import targets
from opcheck.core.dtypes import DType
from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection, Tier
from opcheck.running.framework import open_framework
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.suite import select
from tests.opcheck.test_frameworks import launch_of
from tests.opcheck.toy import create_toy, run_toy, statuses

PADDLE = Launch("paddle", sys.executable, "cuda", paths=(Path(__file__).with_name("gpu_paddle"),))
TINYGRAD = """
import types
helpers = types.SimpleNamespace(DEV=types.SimpleNamespace(), ALLOW_TF32=types.SimpleNamespace(value=1))

def __getattr__(name):
    if name == "__version__":
        return f"{helpers.DEV.value} {helpers.ALLOW_TF32.value}"
    raise AttributeError(name)
"""
TORCH_ON_CUDA = """
import runpy, sys, torch
torch.cuda.is_available = lambda: True
matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
matmul.allow_tf32 = True
runpy.run_path(sys.argv[1])["setup"]("cuda", "eager")
print(matmul.allow_tf32, cudnn.allow_tf32, matmul.allow_bf16_reduced_precision_reduction)
"""
STICKY = """
ruined = False

def check():
    if ruined:
        raise RuntimeError({message!r})

def before(x):
    global ruined
    ruined |= len(x) == 1
    check()
"""


def test_a_right_fused_layer_norm_on_paddles_gpu_is_never_wrong():
    report = run_suite(PADDLE, Selection(keyword="/forward/", ops=("fused_layer_norm",)))
    assert [case for case in report.cases if case.status not in ("pass", "unsupported")] == []
    passed = {case.id.rpartition("/")[2] for case in report.cases if case.status == "pass"}
    assert passed >= {"basic", "int8", "weight-only", "residual-and-weight"}


def test_paddle_2_6_gets_channels_last_at_the_rank_that_its_gpu_kernels_read():
    ids = tuple(
        case.id
        for case in select(Selection(Tier.FULL, "/forward/bfloat16/", ops=("group_norm",)))
        if case.attributes["channels_last"] and ("+" not in case.name or "rank" in case.name)
    )
    report = run_suite(PADDLE, Selection(Tier.FULL, ids=ids))
    assert len(ids) > 1
    assert set(statuses(report)) == {"pass"}


def test_paddle_multiplies_float32_without_tf32():
    assert statuses(run_suite(PADDLE, Selection(ids=("matmul/forward/float32/basic",)))) == ["pass"]


def test_pytorch_multiplies_without_tf32_or_16_bit_sums():
    command = [launch_of("torch").python, "-c", TORCH_ON_CUDA, Path(targets.__file__).with_name("torch.py")]
    assert subprocess.run(command, capture_output=True, text=True).stdout.split() == ["False"] * 3


def test_tf32_is_off_under_any_other_adapter(tmp_path):
    code = "def before(x):\n    assert os.environ['NVIDIA_TF32_OVERRIDE'] == '0'"
    assert statuses(run_toy(create_toy(tmp_path, code, device="cuda"))) == ["pass"] * 3


@pytest.mark.parametrize("op", ["fused_layer_norm", "fused_rms_norm"])
@pytest.mark.parametrize(
    ("variant", "inputs"),
    [("weight-only", {"x", "weight"}), ("residual-and-weight", {"x", "residual", "weight"})],
)
def test_the_quick_tier_has_the_forms_that_real_kernels_take(op, variant, inputs):
    cases = select(Selection(keyword=f"/{variant}", ops=(op,)))
    assert len({(case.setup.dtype, case.setup.backward) for case in cases}) == 2 * len(DType)
    assert all({each.name for each in case.operands()} - {"upstream"} == inputs for case in cases)
    combined = select(Selection(Tier.FULL, f"+{variant}", ops=(op,)))
    assert all({each.name for each in case.operands()} - {"upstream"} <= inputs for case in combined)


def tinygrad_with(folder, *backends):
    (runtime := folder / "tinygrad" / "runtime").mkdir(parents=True)
    for file in (runtime.with_name("nn.py"), *(runtime / f"ops_{name}.py" for name in backends)):
        file.touch()
    runtime.with_name("__init__.py").write_text(TINYGRAD)
    return Launch("tinygrad", sys.executable, "rocm", paths=(folder,))


@pytest.mark.parametrize(("backends", "taken"), [(("amd", "hip"), "HIP"), (("amd", "hsa"), "HSA")])
def test_tinygrad_takes_a_backend_that_keeps_to_the_runners_gpu(tmp_path, backends, taken):
    with open_framework(tinygrad_with(tmp_path, *backends)) as framework:
        assert framework.version == f"{taken} 0"


def test_tinygrad_without_such_a_backend_is_not_run(tmp_path):
    with pytest.raises(BadInput, match="no backend for rocm"), open_framework(tinygrad_with(tmp_path, "amd")):
        pass


@pytest.mark.parametrize(
    ("message", "adapter"),
    [
        ("MMU fault: 0x7F0000000000 | NotPresent=1", ""),
        ("Words that nobody has listed", "def to_numpy(tensor):\n    toy.check()\n    return tensor"),
    ],
)
def test_a_fault_that_ruins_the_device_costs_only_its_own_case(tmp_path, message, adapter):
    toy = create_toy(tmp_path, STICKY.format(message=message), adapter, device="rocm")
    assert statuses(run_toy(toy)) == ["pass", "error", "pass"]


def test_an_error_that_leaves_the_device_whole_costs_no_restart(tmp_path):
    code = "seen = []\ndef before(x):\n    seen.append(x)\n    raise ValueError(len(seen))"
    report = run_toy(create_toy(tmp_path, code, device="cuda"))
    assert [case.message for case in report.cases] == [f"ValueError: {count}" for count in (1, 2, 3)]
