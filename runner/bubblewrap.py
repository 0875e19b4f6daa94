"""The sandbox that ships: the system's programs, the run's own folders, the GPUs, and no more."""

import glob
from collections.abc import Iterable
from pathlib import Path

NAME = "bubblewrap"

_ISOLATION = ("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent")
# Of /etc, only what loading and compiling need: the rest may hold secrets.
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys",
    "/opt/amdgpu", "/opt/rocm*", "/opt/cuda*", "/opt/nvidia",
    "/etc/alternatives", "/etc/ld.so.*", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/os-release",
)  # fmt: skip
_GPU_NODES = {"cuda": ("/dev/nvidia*",), "rocm": ("/dev/kfd", "/dev/dri")}
_SCRATCH_BYTES = str(1 << 30)  # these live in memory, where the warden does not see them


def command(backend: str, readable: Iterable[Path], writable: Iterable[Path]) -> list[str]:
    words = ["bwrap", *_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        words += ["--size", _SCRATCH_BYTES, "--tmpfs", scratch]
    for option, paths in (
        ("--dev-bind", _existing(_GPU_NODES.get(backend, ()))),
        ("--ro-bind", [*_existing(_SYSTEM), *map(str, readable)]),
        ("--bind", map(str, writable)),
    ):
        words += [word for path in paths for word in (option, path, path)]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--"]


def _existing(patterns: Iterable[str]) -> list[str]:
    return [path for pattern in patterns for path in sorted(glob.glob(pattern)) if Path(path).exists()]  # noqa: PTH207
