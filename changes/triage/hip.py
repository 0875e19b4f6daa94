"""Whether HIP compiles a piece of GPU code."""

import re
from posixpath import basename, dirname, join, relpath

from changes.split.paths import Role, folders, role
from changes.triage.snapshot import Snapshot
from changes.triage.source import Source

_HIP = re.compile(r"(?<![A-Za-z])(HIP|ROCM|ROCm|rocm|DCU|hip(?![a-z])|hipify|HIPCC)")
_NVIDIA = re.compile(r"WITH_CUDA|USE_CUDA|__NVCC__|__CUDA_ARCH__|CUDA_VERSION|CUDACC_VER|CUTLASS|PLATFORM_NV")
_NVIDIA_LIBRARY = re.compile(r"cutlass|tensorrt|nvinfer|<mma\.h>|nvcuda::|\basm\b", re.IGNORECASE)
_ATOM = re.compile(r"\w+(?:[<>=]=?\w+)?")
_GPU_SOURCES = ("*.cu", "*.cuh", "*.cu.h", "*.hip")
_DEEPEST_INCLUDE = 3
_MOST_USERS = 10
_BUILD_FILES = ("CMakeLists.txt", "setup.py", "Makefile")


def hip_builds(snapshot: Snapshot, source: Source, offset: int, depth: int = 0) -> bool:
    path = source.path
    if "0" in map(_under_hip, source.conditions_at(offset)):
        return False
    if _HIP.search(path):
        return True
    scripts = snapshot.read(join(folder, name) for folder in ["", *folders(path)] for name in _BUILD_FILES)
    if any(_leaves_out(script, path) for script in scripts.values()):
        return False
    if _HIP.search(source.bare):
        return True
    if _NVIDIA_LIBRARY.search(path) or _NVIDIA_LIBRARY.search(source.bare):
        return False
    built = " ".join(script.bare for script in scripts.values())
    # A folder named for CUDA has a twin for HIP, unless the project translates its CUDA.
    translated = re.search(r"hipify|build_amd|USE_ROCM", built)
    shared = any(folder in path for folder in snapshot.conventions.hip_folders)
    if not (translated if "/cuda/" in path else _HIP.search(built) or shared):
        return False
    return role(path) is not Role.HEADER or _is_included(snapshot, path, depth)


def _is_included(snapshot: Snapshot, header: str, depth: int) -> bool:
    """By something that HIP builds, or as yet by nothing."""
    if depth == _DEEPEST_INCLUDE or not snapshot.can_search:
        return False
    name = basename(header)
    users = snapshot.containing(name, _GPU_SOURCES)
    includes = [
        (user, found.start())
        for user in snapshot.read(users[:_MOST_USERS]).values()
        if (found := re.search(rf'include\s*["<]([^">]*/)?{re.escape(name)}', user.bare))
    ]
    return not includes or any(hip_builds(snapshot, user, offset, depth + 1) for user, offset in includes)


def _under_hip(condition: str) -> str:
    """`1`, `0`, or `?` where it depends on more than the vendor."""
    reduced = _ATOM.sub(_value_of, condition)
    for _ in range(condition.count("(")):
        reduced = re.sub(r"\(([^()]*)\)", lambda inner: _flat(inner[1]), reduced)
    return _flat(reduced)


def _value_of(atom: re.Match[str]) -> str:
    if "<" in atom[0]:
        return "?"
    return "1" if _HIP.search(atom[0]) else "0" if _NVIDIA.search(atom[0]) else "?"


def _flat(condition: str) -> str:
    condition = condition.replace("!!", "").replace("!0", "1").replace("!1", "0")
    options = [set(option.split("&&")) for option in condition.split("||")]
    return "1" if {"1"} in options else "0" if all("0" in option for option in options) else "?"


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
