"""The model tier through the queue: a real runner and opcheck, with the emulator in place of a GPU."""

import os

import pytest

from dashboard.models import Check, Repository, Runner
from opcheck import suite
from runner.host import Host
from runner.settings import RunnerSettings
from tests.dashboard.world import change_at
from tests.gpu.conftest import builds  # noqa: F401
from tests.gpu.shrunk import MODEL, resized
from tests.gpu.test_standin import stand_in_for_cupy

pytestmark = pytest.mark.long

SETTINGS = """
import_from = "."
ops = ["rms_norm"]
large = false # the emulator has no room for it
speed = false
most_touched_ops = 0
[variants.cpu]
enabled = false
[variants.cuda]
"""
ADAPTER = """
import ml_dtypes, toy

FRAMEWORK = "toy"

def to_tensor(array, dtype, requires_grad):
    if dtype != "bfloat16":
        raise NotImplementedError(dtype)
    return array.view(ml_dtypes.bfloat16)

def to_numpy(tensor):
    return tensor.view("uint16")

def op_rms_norm(x, weight, axis, eps):
    return toy.rms_norm(x, weight, axis, eps)
"""
TOY = """
import numpy as np

def rms_norm(x, weight, axis, eps):
    wide = x.astype(np.float64)
    summed = wide{fast_path}
    squares = np.square(summed).sum(tuple(range(axis, 0)), keepdims=True) / max(np.prod(x.shape[axis:]), 1)
    gain = 1 if weight is None else weight.astype(np.float64)
    return (wide / np.sqrt(squares + eps) * gain).astype(x.dtype)
"""
# No case of the quick tier has this width.
FAST_PATH = "[..., :4096] if x.shape[-1] == 7168 else wide"
WRONG = "rms_norm/forward/bfloat16/model-2048x7168"


def test_a_change_that_is_wrong_only_at_a_models_size_is_blamed_by_the_reference_kernels(
    client,
    world,
    live_server,
    builds,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    stand_in_for_cupy(builds, monkeypatch)
    few_rows = [resized(case, (4, case.setup.shape[1])) for case in MODEL if case.op.name == "rms_norm"]
    monkeypatch.setattr(suite, "model_cases", lambda op, seed: few_rows * (op.name == "rms_norm"))
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '0, A stand-in, 9.0, 81559'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    token = Runner.objects.create(name="emulated").issue_token()
    host = Host(RunnerSettings(url=live_server.url, token=token, backend="cuda", OPWATCH_HOME=tmp_path))
    host.hello()

    world.merge(files={"toy.py": TOY.format(fast_path="")})
    Check.objects.all().delete()
    world.configure(SETTINGS)
    Repository.objects.update(adapter=ADAPTER)
    head = world.merge(files={"toy.py": TOY.format(fast_path=FAST_PATH)})
    host.work()

    change = change_at(head)
    assert dict(change.checks.values_list("tier", "verdict")) == {"quick": "unchanged", "model": "regression"}
    assert [move.case_id for move in change.checks.get(tier="model").moves.all()] == [WRONG]
    page = client.get(change.get_absolute_url()).text
    assert (
        f">8 of {len(few_rows)} cases</a>, on emulated (sm_90)."
        in page.partition("reference kernels judged")[2]
    )
    assert "Judged by the reference kernels, on emulated (sm_90)" in page
    assert f"opcheck run --tier model -k {WRONG}" in page
