"""How to start the process that holds a framework."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opcheck.core.trace import Watch

INHERITED = ("PATH", "LANG", "LANGUAGE", "TZ", "CC", "CXX", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH")
INHERITED_ENDINGS = ("_LIBRARY_PATH", "_VISIBLE_DEVICES")
# The order of a sum follows the number of threads, and results must not follow a runner's cores.
THREADS = {"OMP_NUM_THREADS": "1"}
# glibc then fills new memory with 0xFE, so an output that was never written is wrong every time.
MALLOC_PERTURB = 1


@dataclass(frozen=True)
class Launch:
    """`target` is a built-in name or the path of an adapter file, and `python` the framework's interpreter.

    `paths` come first on the child's import path, `env` is added to a scrubbed environment, and `sandbox`
    is put before the command. `cache` outlives the run and may be shared by runs at the same time.
    `sanitize` runs the framework under compute-sanitizer. `ops_file` declares ops beside the built-in ones,
    and `calls_file` holds recorded calls. With a `watch`, the report says which cases reached what.
    """

    target: str
    python: str
    device: str = "cpu"
    mode: str = "eager"
    paths: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    sandbox: tuple[str, ...] = ()
    folder: Path | None = None
    cache: Path | None = None
    case_timeout: float = 60
    memory_limit: int | None = None
    sanitize: bool = False
    ops_file: Path | None = None
    calls_file: Path | None = None
    watch: Watch | None = None


def environment(launch: Launch, folder: Path) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in INHERITED or name.startswith("LC_") or name.endswith(INHERITED_ENDINGS)
    }
    return {
        **inherited,
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "XDG_CACHE_HOME": str((launch.cache or folder / "cache").absolute()),
        **THREADS,
        "MALLOC_PERTURB_": str(MALLOC_PERTURB),
        # Generated code can follow the order of a set, which would defeat a compile cache.
        "PYTHONHASHSEED": "0",
        # For cuBLAS and cuDNN under an adapter that does not turn TF32 off itself.
        "NVIDIA_TF32_OVERRIDE": "0",
        **launch.env,
    }
