"""Against a stand-in `nvidia-smi` and a made-up KFD topology: no GPU is involved."""

import os

import pytest

from opcheck.errors import BadInput
from runner import devices
from runner.protocol import Device
from runner.slots import Slot


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install


def test_cuda_devices_are_listed_and_each_can_be_isolated(nvidia_smi, monkeypatch):
    nvidia_smi('echo "GPU-a, NVIDIA H100 80GB HBM3, 9.0, 81559"; echo "GPU-b, NVIDIA GB10, 12.1, [N/A]"')
    first, second = devices.cuda_devices()
    assert (first.architecture, first.memory >> 20, second.architecture) == ("sm_90", 81559, "sm_121")
    assert devices.isolating_env("cuda", second) == {"CUDA_VISIBLE_DEVICES": "GPU-b"}

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert devices.cuda_devices() == [second]


def test_a_broken_driver_is_no_device(nvidia_smi):
    nvidia_smi("echo 'Failed to initialize NVML'; exit 9")
    with pytest.raises(BadInput, match="no cuda device"):
        devices.devices_for("cuda")


def test_rocm_devices_come_from_the_topology_without_its_cpus(tmp_path, monkeypatch):
    monkeypatch.delenv("ROCR_VISIBLE_DEVICES", raising=False)
    for node, version in ((0, 0), (2, 90010), (10, 100300)):
        bank = tmp_path / str(node) / "mem_banks" / "0"
        bank.mkdir(parents=True)
        (bank / "properties").write_text("heap_type 1\nsize_in_bytes 1024\n")
        (tmp_path / str(node) / "properties").write_text(f"simd_count 4\ngfx_target_version {version}\n")
    found = [(each.architecture, each.selector, each.memory) for each in devices.rocm_devices(tmp_path)]
    assert found == [("gfx90a", "0", 1024), ("gfx1030", "1", 1024)]


def test_a_gpu_takes_one_run_at_a_time_and_a_cpu_several(tmp_path):
    gpu = Slot(Device(name="GPU", architecture="sm_90", selector="GPU-a"), tmp_path)
    cpu = Slot(devices.cpu(), tmp_path)
    with gpu.held() as first, gpu.held() as second, cpu.held() as third, cpu.held() as fourth:
        assert second is None
        assert len({first, third, fourth} - {None}) == 3
    with gpu.held() as again:
        assert again is not None
    assert not first.exists()
