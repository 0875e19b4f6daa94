"""Whether HIP compiles a piece of GPU code."""

import re
from posixpath import basename, dirname, relpath

from changes.split.paths import folders
from changes.triage.snapshot import Snapshot
from changes.triage.source import Source

_HIP = re.compile(r"(?<![A-Za-z])(HIP|ROCM|ROCm|rocm|DCU|hip(?![a-z])|hipify|HIPCC)")
_NVIDIA = re.compile(r"WITH_CUDA|USE_CUDA|__NVCC__|__CUDA_ARCH__|CUDA_VERSION|CUDACC_VER|CUTLASS|PLATFORM_NV")
_NVIDIA_LIBRARY = re.compile(r"cutlass|tensorrt|nvinfer|<mma\.h>|nvcuda::|\basm\b", re.IGNORECASE)
_BUILD_FILES = ("CMakeLists.txt", "setup.py", "Makefile")


def hip_builds(snapshot: Snapshot, source: Source, offset: int) -> bool:
    if any(map(_rules_out_hip, source.conditions_at(offset))):
        return False
    if source.path.endswith(".hip") or _HIP.search(source.path):
        return True
    scripts = snapshot.read(
        f"{folder}/{name}".lstrip("/") for folder in ["", *folders(source.path)] for name in _BUILD_FILES
    )
    if any(_leaves_out(script, source.path) for script in scripts.values()):
        return False
    if _HIP.search(source.bare):
        return True
    return any(_HIP.search(each.bare) for each in scripts.values()) and not (
        _NVIDIA_LIBRARY.search(source.path) or _NVIDIA_LIBRARY.search(source.bare)
    )


def _rules_out_hip(condition: str) -> bool:
    if condition.startswith("!(") and condition.count("(") == 1 + condition.count("((") + condition.count(
        "||("
    ):
        inner = condition[2:-1]
        if not inner.startswith("!"):
            return bool(_HIP.search(inner)) and "&&" not in inner
    if condition.startswith("!(!"):
        return bool(_NVIDIA.search(condition)) and not _HIP.search(condition)
    return all(_is_nvidia_only(option) for option in condition.split("||"))


def _is_nvidia_only(option: str) -> bool:
    return any(
        bool((_HIP if term.lstrip("(").startswith("!") else _NVIDIA).search(term))
        for term in option.split("&&")
    )


def _leaves_out(script: Source, path: str) -> bool:
    """Whether a CMake script takes the file off a list for HIP, or lists it for CUDA alone."""
    if basename(path) not in script.bare:
        return False
    name = re.compile(rf"(?<![\w/]){re.escape(relpath(path, dirname(script.path) or '.'))}\b")
    conditions: list[str] = []
    verdicts = []
    for command, given in re.findall(r"\b(\w++)\s*+\(([^()]*+)", script.bare):
        command = command.lower()
        if command == "if":
            conditions.append(given)
        elif command in ("else", "elseif") and conditions:
            conditions[-1] = given if command == "elseif" else f"NOT {conditions[-1]}".replace("NOT NOT", "")
        elif command == "endif":
            conditions = conditions[:-1]
        elif name.search(given):
            said = " ".join(conditions)
            for_hip = bool(_HIP.search(re.sub(r"NOT\s+\w+", "", said)))
            if "REMOVE_ITEM" not in given:
                for_cuda = command.startswith(("nv_", "cuda_")) or re.search(
                    r"GPU|CUDA|NOT\s+\w*(ROCM|HIP)", said
                )
                verdicts.append(bool(for_cuda) and not for_hip)
            elif for_hip:
                return True
    return bool(verdicts) and all(verdicts)
