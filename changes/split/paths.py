"""What a file's path says about it."""

import re
from enum import IntEnum
from posixpath import basename, dirname, splitext


class Role(IntEnum):
    HEADER = 0
    SOURCE = 1
    PYTHON = 2
    BUILD = 3
    SCHEMA = 4
    SCRIPT = 5
    PROSE = 6
    OTHER = 7


_SUFFIXES = {
    Role.HEADER: ".h .hh .hpp .hxx .cuh .inc .inl",
    Role.SOURCE: ".c .cc .cpp .cxx .cu .hip .kps .xpu",
    Role.PYTHON: ".py .pyi",
    Role.BUILD: ".cmake .bzl .bazel .mk .gradle",
    Role.SCHEMA: ".yaml .yml .proto .json .toml .td .fbs",
    Role.SCRIPT: ".sh .bat .ps1",
    Role.PROSE: ".md .rst .txt",
}
_ROLES = {suffix: role for role, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BUILD_FILES = {"CMakeLists.txt", "Makefile", "BUILD", "meson.build", "setup.py", "setup.py.in"}
# What the files of one op, or of one class, add to its name.
_AFFIXES = re.compile(
    r"^(test_)+|(_(test|tester|op|ops|kernel|kernels|grad|impl|inl|functor|api|xpu|gpu|cpu|cuda|py))+$"
)


def role(path: str) -> Role:
    name = basename(path)
    return Role.BUILD if name in _BUILD_FILES else _ROLES.get(splitext(name)[1], Role.OTHER)


def stem(path: str) -> str:
    """The name by which other files include, import or build it."""
    name = basename(path).lstrip(".").partition(".")[0]
    return basename(dirname(path)) if name in ("__init__", "CMakeLists") else name


def subject(path: str) -> str:
    """`relu` for relu_op.h, gpu/relu_grad_kernel.cu and test_relu_op.py alike."""
    return _AFFIXES.sub("", stem(path)) or stem(path)


def folders(path: str) -> list[str]:
    """Outermost first."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]
