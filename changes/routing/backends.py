"""The backends whose own code a change alters."""

import re
from collections.abc import Iterable, Iterator

from changes.routing.edits import Edit
from changes.split.paths import Role, role
from opcheck.naming import words_in

_NAMES = {
    "cuda": "cuda cudnn cublas cufft curand cusolver cusparse cutlass nvcc nvrtc nccl cudacc ptx gpudnn",
    "rocm": "rocm hip hipcc hipcub hiprtc hipblas hipfft hiprand rocblas rocprim miopen rccl dcu amdgpu",
    "xpu": "xpu xpu2 xpu3 bkcl xdnn",
    "onednn": "onednn mkldnn dnnl",
    "npu": "npu ascend",
    "ipu": "ipu",
    "mlu": "mlu",
    "metal": "metal mps",
    "opencl": "opencl",
    "webgpu": "webgpu wgsl",
}
_BACKENDS = {name: backend for backend, names in _NAMES.items() for name in names.split()}
# In code these mean any GPU, or the host. As the name of a file or a folder they say whose kernels it holds.
_PLACES = _BACKENDS | dict.fromkeys(("gpu", "cu", "cuh", "kps", "nv"), "cuda") | {"amd": "rocm", "cpu": "cpu"}
_HINT = re.compile("|".join([*_BACKENDS, "with_gpu"]))
_CMAKE_CUDA = re.compile(r"\b(WITH|USE)_GPU\b")
_LONGEST_LINE = 500


def backends_in(edits: Iterable[Edit], title: str) -> set[str]:
    code = [edit for edit in edits if role(edit.path) != Role.PROSE]
    return {backend for edit in code for backend in _signs(edit)} | (_named(title) if code else set())


def _signs(edit: Edit) -> Iterator[str]:
    places = {_PLACES[word] for word in words_in(edit.path) if word in _PLACES}
    # gpu/rocm/miopen_helper.h is ROCm's alone.
    yield from places - {"cuda", "cpu"} or places
    if role(edit.path) == Role.PYTHON:  # which asks what it runs on, far more often than it drives a device
        return
    guarded = set(map(_named, edit.removed))
    for line in edit.added:
        named = _named(line)
        if len(named) == 1 and not line.startswith(("defined", "||")):
            yield from named
        # `#if defined(WITH_CUDA) || defined(WITH_HIP)` guards code that is neither's, unless it was one's.
        elif len(named) > 1 and named not in guarded:
            yield from (backend for backend in named if named - {backend} in guarded)


def _named(line: str) -> frozenset[str]:
    line = _CMAKE_CUDA.sub("CUDA", line[:_LONGEST_LINE]) if _HINT.search(line[:_LONGEST_LINE].lower()) else ""
    return frozenset(_BACKENDS[word] for word in words_in(line) if word in _BACKENDS)
