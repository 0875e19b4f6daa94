"""A run on `cuda` from end to end: real processes, NVRTC and our CuPy driver, over the emulator."""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from opcheck import suite
from opcheck.cli import main
from opcheck.core.dtypes import F32
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.selection import Selection, Tier
from opcheck.gpu import bench, selftest, tuner
from opcheck.gpu.catalogue import SOURCES
from opcheck.gpu.remote import open_device
from opcheck.running.framework import open_framework
from opcheck.running.large import slab_session
from opcheck.running.large.slab_session import open_station
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from tests.gpu.cases import case_of
from tests.gpu.test_compile import compiler_for
from tests.opcheck.toy import create_toy

ROOT, STANDIN = Path(__file__).parents[2], Path(__file__).with_name("standin")
SUMS = Selection(Tier.LARGE, ops=("sum",))
WRAPS = "def before(x):\n    x[len(x) * 3 // 4 + 1 :] = x[0]\n"
MOVED = {
    "rms_norm": (2, 3),
    "fused_rms_norm": (4, 5),
    "softmax": (2, 3),
    "swiglu": (3, 5),
    "rope": (2, 2),
    "cross_entropy": (1, 2),
}


@pytest.fixture
def standin(builds, monkeypatch):
    stand_in_for_cupy(builds, monkeypatch)
    cases = [case_of("sum", (40, 48), F32), case_of("sum", (2003,), F32)]
    monkeypatch.setattr(suite, "large_cases", lambda op, seed: cases)


def stand_in_for_cupy(builds, monkeypatch):
    """With a self-test of one case."""
    compiler_for("sm_90")
    monkeypatch.setenv("PYTHONPATH", str(STANDIN))
    monkeypatch.setenv("STANDIN_BUILDS", str(builds))
    monkeypatch.setenv("XDG_CACHE_HOME", str(builds))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(selftest, "trials", lambda: [case_of("layer_norm", (3, 2568), backward=True)])
    monkeypatch.setattr(selftest, "candidate_trials", list)


def test_the_self_test_passes_on_the_device_that_the_environment_selects(standin):
    assert selftest.self_test("cuda", {"CUDA_VISIBLE_DEVICES": "0"}) == ""
    assert "no CUDA-capable device" in selftest.self_test("cuda", {"CUDA_VISIBLE_DEVICES": "1"})
    assert "not built for rocm" in selftest.self_test("rocm", {})


def test_the_self_test_names_a_wrong_kernel_in_one_line(standin, tmp_path, monkeypatch):
    header = shutil.copytree(SOURCES, tmp_path / "kernels") / "norm.cuh"
    header.write_text(header.read_text().replace("pull[i] - mean_pull", "pull[i]"))
    monkeypatch.setenv("STANDIN_SOURCES", str(header.parent))
    cause = selftest.self_test("cuda", {})
    assert cause.startswith("The reference kernels are wrong on layer_norm/backward/bfloat16/3x2568: x.grad")
    assert "\n" not in cause


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise ImportError('No module', name='cupy')", "CuPy is not installed"),
        ("import os; os.abort()", "died"),
    ],
)
def test_a_broken_cupy_fails_the_self_test_and_blames_no_case(tmp_path, monkeypatch, code, cause):
    (tmp_path / "cupy.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert cause in selftest.self_test("cuda", {})
    with pytest.raises(BadInput, match=cause):
        run_suite(create_toy(tmp_path, device="cuda"), SUMS)


def test_a_wait_for_the_device_can_be_stopped(tmp_path, monkeypatch):
    (tmp_path / "cupy.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (stop := threading.Event()).set()
    with pytest.raises(Stopped), open_device("cuda", {}, stop=stop):
        pass


@pytest.mark.parametrize(("code", "status"), [("", "pass"), (WRAPS, "wrong")])
def test_the_large_tier_is_made_and_judged_on_the_device(standin, tmp_path, code, status):
    report = run_suite(create_toy(tmp_path, code, device="cuda"), SUMS)
    assert [case.status for case in report.cases] == [status, status]


def test_a_kernel_that_faults_while_judging_blames_no_case(standin, tmp_path, monkeypatch):
    source = shutil.copytree(SOURCES, tmp_path / "kernels") / "compare.cu"
    source.write_text(source.read_text().replace("values[walk.at]", "values[walk.at + 1]"))
    monkeypatch.setenv("STANDIN_SOURCES", str(source.parent))
    with pytest.raises(BadInput, match="reference kernels cannot run"):
        run_suite(create_toy(tmp_path, device="cuda"), SUMS)


def test_the_benchmark_prints_and_saves_its_rates(standin, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(slab_session, "REFERENCE_REPEATS", 1)
    monkeypatch.setattr(bench, "REFERENCE_REPEATS", 1)
    saved, id = tmp_path / "rates.json", "fused_rms_norm/backward/float32/width-1024"
    assert main(["bench", "--size", "1", "-k", id, "-o", str(saved)]) == 0
    output, [rates] = capsys.readouterr(), json.loads(saved.read_text())["cases"]
    assert id in output.out
    assert "Without PyTorch" in output.err
    assert (rates["id"], rates["shape"], rates["eager"]) == (id, [256, 1024], None)
    assert rates["reference"] > 0 < rates["copy"]


def test_labels_and_tables_come_from_the_host_beside_what_the_device_makes(standin):
    cases = [case_of("cross_entropy", (40, 48), F32, backward=True), case_of("rope", (5, 3, 2, 16))]
    launch = Launch("numpy", sys.executable, "cpu")
    with (
        open_station(replace(launch, device="cuda")) as station,
        open_framework(launch, window=station.window) as framework,
    ):
        findings = [station.examine(framework, case) for case in cases]
        assert [(each.status, each.judged_on) for each in findings] == [("pass", "emulated (sm_90)")] * 2
        assert all(station.reference_seconds(case) for case in cases)


def test_a_rate_counts_each_tensor_that_must_move():
    moved = {
        case.id.partition("/float32")[0]: bench.tensors_moved(case)
        for case in bench.bench_cases(2**20, "float32")
    }
    both = {op: (moved[f"{op}/forward"], moved[f"{op}/backward"]) for op in MOVED}
    assert both == MOVED


def test_what_the_benchmark_tunes_is_what_the_next_process_launches(standin, builds, tmp_path, monkeypatch):
    (cache := tmp_path / "opcheck").mkdir()
    (kernels := builds / "opcheck" / "kernels").mkdir(parents=True, exist_ok=True)
    (cache / "kernels").symlink_to(kernels)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for module in (slab_session, bench, tuner):
        monkeypatch.setattr(module, "REFERENCE_REPEATS", 1)
    cases = list(bench.bench_cases(2**14, "fused_rms_norm/forward/bfloat16/width-1024"))
    monkeypatch.setattr(bench, "bench_cases", lambda *_: cases)

    saved = tmp_path / "rates.json"
    assert main(["bench", "--tune", "--no-peers", "-o", str(saved)]) == 0
    results = json.loads(saved.read_text())
    [contest] = results["tuning"]
    assert results["tuned"]
    assert len(contest["candidates"]) > 5
    with open_device("cuda", {}) as device:
        assert (
            device.program().tuning.order("fused_rms_norm", False, "bfloat16", 1024, 8)[0].name
            == contest["chosen"]
        )
        assert device.tuning.choices


def test_the_stand_in_has_only_names_that_cupy_has(standin):
    """CuPy imports without a GPU, so this runs wherever it is installed."""
    check = """
import importlib.util, sys, types
real = __import__("cupy")
spec = importlib.util.spec_from_file_location("standin", sys.argv[1])
spec.loader.exec_module(standin := importlib.util.module_from_spec(spec))
def compare(ours, theirs):
    for name, value in vars(ours).items():
        found = getattr(theirs, name)
        if isinstance(value, types.SimpleNamespace):
            compare(value, found)
        assert name == "is_hip" or not isinstance(value, int) or value == found, name
compare(standin.cuda, real.cuda)
real.RawModule.get_function, real.RawKernel.shared_size_bytes, real.RawKernel.max_dynamic_shared_size_bytes
real.get_default_memory_pool().free_all_blocks
"""
    path = os.pathsep.join([str(ROOT), *sys.path])
    command = [sys.executable, "-c", check, STANDIN / "cupy/__init__.py"]
    done = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, capture_output=True, text=True)
    if "No module named 'cupy'" in done.stderr:
        pytest.skip("CuPy is not installed")
    assert done.returncode == 0, done.stderr
