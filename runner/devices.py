"""The devices of this host, found without loading a GPU runtime into the runner."""

import csv
import os
import platform
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from opcheck.core.errors import BadInput
from runner.protocol import Device

_KFD_NODES = Path("/sys/class/kfd/kfd/topology/nodes")
_CPU_INFO = Path("/proc/cpuinfo")
# Frameworks pick their CPU kernels by these, so results differ between hosts that differ in them.
_VECTOR_UNITS = ("amx_bf16", "avx512_bf16", "avx512f", "avx2", "sve")
_VISIBLE_DEVICES = {"cuda": "CUDA_VISIBLE_DEVICES", "rocm": "ROCR_VISIBLE_DEVICES"}
# HIP reads the first of these that is set, as places among the GPUs that ROCr has left.
_HIP_ORDINALS = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")


def cpu() -> Device:
    info = _CPU_INFO.read_text().partition("\n\n")[0] if _CPU_INFO.exists() else ""
    fields = {
        key.strip(): value.strip() for key, _, value in (line.partition(":") for line in info.splitlines())
    }
    flags = fields.get("flags", fields.get("Features", "")).split()
    widest = [unit for unit in _VECTOR_UNITS if unit in flags][:1]
    return Device(
        name=fields.get("model name") or platform.machine(),
        architecture="+".join([platform.machine(), *widest]),
        memory=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
    )


def cuda_devices() -> list[Device]:
    query = ["nvidia-smi", "--query-gpu=uuid,name,compute_cap,memory.total", "--format=csv,noheader,nounits"]
    try:
        table = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    devices = [
        Device(
            name=name,
            architecture=f"sm_{capability.replace('.', '')}",
            memory=int(mebibytes) << 20 if mebibytes.isdigit() else 0,  # "[N/A]" with unified memory
            selector=uuid,
        )
        for uuid, name, capability, mebibytes in csv.reader(table.splitlines(), skipinitialspace=True)
    ]
    return _narrowed(devices, [_VISIBLE_DEVICES["cuda"]], {device: device.selector for device in devices})


def rocm_devices(nodes: Path = _KFD_NODES) -> list[Device]:
    uuids: dict[Device, str] = {}
    for node in sorted(nodes.glob("[0-9]*"), key=lambda path: int(path.name)):
        try:
            properties = _properties(node)
        except PermissionError:  # a GPU that this container was not given
            continue
        if version := properties.get("gfx_target_version"):  # CPUs are nodes too, with version 0
            architecture = f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
            memory = sum(_properties(bank)["size_in_bytes"] for bank in node.glob("mem_banks/*"))
            device = Device(
                name=f"AMD {architecture}", architecture=architecture, memory=memory, selector=str(len(uuids))
            )
            uuids[device] = f"GPU-{properties.get('unique_id', 0):016x}"
    return _narrowed(_narrowed(list(uuids), [_VISIBLE_DEVICES["rocm"]], uuids), _HIP_ORDINALS, uuids)


GPU_FINDERS: Mapping[str, Callable[[], list[Device]]] = {"cuda": cuda_devices, "rocm": rocm_devices}


def gpu_backends() -> list[str]:
    return [backend for backend, find in GPU_FINDERS.items() if find()]


def devices_for(backend: str) -> list[Device]:
    """A label that Opwatch cannot probe, such as `xpu`, is described by its host's CPU."""
    devices = GPU_FINDERS[backend]() if backend in GPU_FINDERS else [cpu()]
    if not devices:
        raise BadInput(f"no {backend} device was found on this host")
    return devices


def isolating_env(backend: str, device: Device) -> dict[str, str]:
    """The environment in which a process sees `device` and no other GPU, whatever it would inherit."""
    if not device.selector:
        return {}
    ordinals = dict.fromkeys(_HIP_ORDINALS, "0") if backend == "rocm" else {}
    return ordinals | {_VISIBLE_DEVICES[backend]: device.selector}


def _narrowed(devices: list[Device], variables: Sequence[str], uuids: Mapping[Device, str]) -> list[Device]:
    """By the first of `variables` that is set, read as the drivers read it.

    Its entries are places or the starts of UUIDs, in their new order. One that names no GPU ends the list.
    """
    allowed = next((os.environ[name] for name in variables if name in os.environ), None)
    if allowed is None:
        return devices
    kept: list[Device] = []
    for entry in map(str.strip, allowed.split(",")):
        named = [
            device
            for place, device in enumerate(devices)
            if entry == str(place) or (entry and uuids[device].lower().startswith(entry.lower()))
        ]
        if len(named) != 1:
            break
        kept += named
    return list(dict.fromkeys(kept))


def _properties(folder: Path) -> dict[str, int]:
    return {
        key: int(value) for key, value in map(str.split, (folder / "properties").read_text().splitlines())
    }
