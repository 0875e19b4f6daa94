"""Paddle's own registration macros, and the cells that a call of each one stands for."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from opcheck.registry.cells import LONGEST_NAME
from opcheck.registry.paddle.profiles import Profile

ALL_DTYPE = "ALL_DTYPE"
BUILT_IN = re.compile(
    r"\b(?:P[DT]_REGISTER_(?:(?:STRUCT|CTX|BUILTIN|GENERAL|NO_TEMPLATE)_)?KERNEL"
    r"(?:_FOR_ALL_DTYPE|_FOR_ALL_BACKEND_DTYPE(?:_EXCEPT_CUSTOM)?)?"
    r"|REGISTER_OP_(?:(?:CPU|CUDA|GPU|XPU|NPU|MLU|IPU)_KERNEL(?:_FUNCTOR)?|KERNEL(?:_WITH_CUSTOM_TYPE)?))\b"
)

_BACKENDS = {"cuda": "gpu", "cudnn": "gpudnn", "mkldnn": "onednn", "kp": "kps"}
_SIZED = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_DTYPES = {
    **{f"{name}_t": name for name in _SIZED},
    **{name: name for name in ("bool", "float16", "bfloat16", "complex64", "complex128", "pstring")},
    **{name: name for name in ("float8_e4m3fn", "float8_e5m2", ALL_DTYPE)},
    "float": "float32",
    "double": "float64",
    "int": "int32",
    "short": "int16",
    "long": "int64",
    "complex<float": "complex64",
    "complex<double": "complex128",
    "size_t": "uint64",
    "unsigned char": "uint8",
    "signed char": "int8",
    "unsigned int": "uint32",
}
_TYPE_WORD = re.compile(r"complex<\w+|(?:un)?signed \w+|\w+")
_PUNCTUATION = re.compile(r"[(),<>]")


class Call(NamedTuple):
    macro: str
    arguments: list[str]


class Registered(NamedTuple):
    kernel: str
    backend: str
    dtypes: tuple[str, ...]
    legacy: bool


def calls_in(code: str) -> Iterator[Call]:
    """In preprocessed code. A comma between a template's brackets separates nothing."""
    end = 0
    while macro := BUILT_IN.search(code, end):
        arguments, depth, end = [], 0, macro.end()
        for mark in _PUNCTUATION.finditer(code, end):
            depth += (mark[0] in "(<") - (mark[0] in ")>")
            if (mark[0], depth) in (("(", 1), (",", 1), (")", 0)):
                arguments.append(" ".join(code[end : mark.start()].split()))
                end = mark.end()
            if depth <= 0:
                break
        yield Call(macro[0], arguments[1:] if depth == 0 else [])


def registered(call: Call, profile: Profile, aliases: Mapping[str, str]) -> Iterator[Registered | str]:
    """What the call registers in a build, and as text what cannot be told. `aliases` are type names."""
    backend, types = _backend_and_types(call)
    if not (types and call.arguments[0].isidentifier() and len(call.arguments[0]) <= LONGEST_NAME):
        yield f"the arguments of {call.macro} are not understood"
        return
    kernel = call.arguments[0]
    dtypes = {name: _dtype(name, aliases) for name in types}
    yield from (f"{kernel}: no dtype is known for `{name[:80]}`" for name in dtypes if not dtypes[name])
    backend = _BACKENDS.get(backend.lower(), backend.lower())
    if backend == "kps" and profile.device == "gpu":
        backend = "gpu"
    for each in ("cpu", profile.device or "cpu") if backend == "all_backend" else (backend,):
        if each in profile.backends:
            yield Registered(kernel, each, tuple(filter(None, dtypes.values())), "_OP_" in call.macro)
        elif each not in ("gpu", "gpudnn", "xpu"):
            yield f"{kernel}: no profile has the backend `{each[:80]}`"


def _backend_and_types(call: Call) -> tuple[str, list[str]]:
    macro, arguments = call
    if len(arguments) < 2:
        return "", []
    if macro.startswith("REGISTER_OP_KERNEL"):
        library = arguments[1]
        if library == "PLAIN" and arguments[2:]:
            library = arguments[2].rpartition(":")[2].removesuffix("Place")
        return library, arguments[5 if macro.endswith("CUSTOM_TYPE") else 3 :]
    if macro.startswith("REGISTER_OP_"):
        return macro.split("_")[2], arguments[1 :: 2 if macro.endswith("FUNCTOR") else 1]
    if "_FOR_ALL_" in macro:
        return "ALL_BACKEND" if "ALL_BACKEND" in macro else arguments[1], [ALL_DTYPE]
    return arguments[1], arguments[4:]


def _dtype(type_name: str, aliases: Mapping[str, str]) -> str | None:
    """The first element type in it: the older macros take whole kernel classes."""
    for word in _TYPE_WORD.findall(re.sub(" ?< ?", "<", type_name)):
        if word in _DTYPES:
            return _DTYPES[word]
        if word in aliases and (dtype := _dtype(aliases[word], {})):
            return dtype
    return None
