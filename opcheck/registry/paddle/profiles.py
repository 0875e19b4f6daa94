"""Paddle's builds: what CMake is told, and what the compiler then sees. They follow the released wheels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    """`device` is the backend beside the CPU's. A macro's value is all that follows its name in `#define`."""

    name: str
    device: str | None
    options: Mapping[str, str]
    macros: Mapping[str, str]

    @property
    def backends(self) -> set[str]:
        return {"cpu", "onednn", *{"gpu": ("gpu", "gpudnn"), "xpu": ("xpu",)}.get(self.device or "", ())}

    def defining(self, names: Collection[str]) -> tuple[str, ...]:
        return tuple(name + value for name, value in self.macros.items() if name in names)


def _on(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "ON")


def _defined(names: str, prefix: str = "") -> dict[str, str]:
    return {prefix + name: " 1" for name in names.split()}


def _with(names: str) -> dict[str, str]:
    return _defined(names, "PADDLE_WITH_")


_OPTIONS = _on(
    "LINUX UNIX WITH_AVX AVX_FOUND AVX512F_FOUND AVX512F_FLAG WITH_MKL WITH_MKLML WITH_MKLDNN WITH_ONEDNN "
    "WITH_DISTRIBUTE WITH_GLOO WITH_PSCORE WITH_PYTHON WITH_POCKETFFT"
)
_MACROS = _with("AVX MKLML MKLDNN DNNL DISTRIBUTE GLOO PSCORE") | _defined("__linux__ __AVX__ __AVX512F__")
_CUDNN = 8600

CPU = Profile("cpu", None, _OPTIONS, _MACROS)
CUDA = Profile(
    "cuda",
    "gpu",
    _OPTIONS
    | _on("WITH_GPU WITH_NCCL WITH_CUTLASS WITH_FLASHATTN WITH_DGC WITH_TENSORRT TENSORRT_FOUND")
    | {"CUDA_VERSION": "11.8", "CMAKE_CUDA_COMPILER_VERSION": "11.8", "CUDNN_VERSION": str(_CUDNN)},
    _MACROS
    | _with("CUDA NCCL CUTLASS FLASHATTN DGC MEMORY_EFFICIENT_ATTENTION")
    | _defined("__NVCC__ __CUDACC__ PADDLE_CUDA_BF16 PADDLE_CUDA_FP16")
    | {"CUDA_VERSION": " 11080", "CUDNN_VERSION": f" {_CUDNN}", "NCCL_VERSION_CODE": " 21505"}
    | {"CUDNN_VERSION_MIN": f"(major, minor, patch) ({_CUDNN} >= major * 1000 + minor * 100 + patch)"},
)
ROCM = Profile(
    "rocm",
    "gpu",
    _OPTIONS | _on("WITH_ROCM WITH_RCCL"),
    _MACROS
    | _with("HIP RCCL")
    | _defined("__HIPCC__")
    | {"HIP_VERSION": " 50700000", "NCCL_VERSION_CODE": " 21505"},
)
XPU = Profile("xpu", "xpu", _OPTIONS | _on("WITH_XPU WITH_XPU_BKCL"), _MACROS | _with("XPU XPU_BKCL"))

PROFILES = (CPU, CUDA, ROCM, XPU)

OFF = frozenset(
    _defined("_WIN32 _MSC_VER __APPLE__ __OSX__ __CUDA_ARCH__ WITH_NV_JETSON")
    | _with("ASCEND_CL CUSTOM_DEVICE IPU MLU XPU_KP")
)
"""Known to be undefined in every profile. A condition on any other undefined macro is reported."""
