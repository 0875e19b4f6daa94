"""Against a stand-in `nvidia-smi` and a made-up KFD topology: no GPU is involved."""

import os
from unittest.mock import patch

import pytest

from opcheck.core.errors import BadInput
from opcheck.running.launch import Launch, environment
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


@pytest.fixture
def topology(tmp_path, monkeypatch):
    def write(versions):
        for node, version in versions.items():
            bank = tmp_path / str(node) / "mem_banks" / "0"
            bank.mkdir(parents=True)
            (bank / "properties").write_text("heap_type 1\nsize_in_bytes 1024\n")
            properties = f"simd_count 4\ngfx_target_version {version}\nunique_id {0xABC0 + node << 48}\n"
            (tmp_path / str(node) / "properties").write_text(properties)
        return tmp_path

    for name in ("ROCR", "HIP", "CUDA"):
        monkeypatch.delenv(f"{name}_VISIBLE_DEVICES", raising=False)
    return write


def test_rocm_devices_come_from_the_topology_without_its_cpus(topology):
    found = devices.rocm_devices(topology({0: 0, 2: 90010, 10: 100300, 11: 90402}))
    assert [(each.architecture, each.selector, each.memory) for each in found] == [
        ("gfx90a", "0", 1024),
        ("gfx1030", "1", 1024),
        ("gfx942", "2", 1024),
    ]


@pytest.mark.parametrize(
    ("variables", "offered"),
    [
        ({}, "0123"),
        ({"HIP": "2"}, "2"),
        ({"CUDA": "3, 1"}, "31"),
        ({"HIP": "2", "CUDA": "1"}, "2"),
        ({"ROCR": "3,1"}, "31"),
        ({"ROCR": "3,1", "HIP": "0"}, "3"),
        ({"ROCR": "GPU-ABC2"}, "2"),
        ({"ROCR": "2", "HIP": "2"}, ""),
        ({"HIP": "1,-1,2"}, "1"),
        ({"HIP": ""}, ""),
    ],
)
def test_a_runner_offers_what_hip_would_see_and_each_child_gets_one(
    topology, tmp_path, monkeypatch, variables, offered
):
    for name, value in variables.items():
        monkeypatch.setenv(f"{name}_VISIBLE_DEVICES", value)
    found = devices.rocm_devices(nodes := topology(dict.fromkeys(range(4), 90010)))
    assert "".join(each.selector for each in found) == offered

    for device in found:
        child = environment(Launch("", "", env=devices.isolating_env("rocm", device)), tmp_path)
        with patch.dict(os.environ, child, clear=True):
            assert devices.rocm_devices(nodes) == [device]


def test_a_gpu_takes_one_run_at_a_time_and_a_cpu_several(tmp_path):
    gpu = Slot(Device(name="GPU", architecture="sm_90", selector="GPU-a"), tmp_path)
    cpu = Slot(devices.cpu(), tmp_path)
    with gpu.held() as first, gpu.held() as second, cpu.held() as third, cpu.held() as fourth:
        assert second is None
        assert len({first, third, fourth} - {None}) == 3
    with gpu.held() as again:
        assert again is not None
    assert not first.exists()
