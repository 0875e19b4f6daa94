"""Which names may be recorded and called: a framework's public tensor functions, and nothing else."""

import importlib
import inspect
import re
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

PUBLIC = re.compile(
    r"[A-Za-z]\w{0,79}"
    r"|__(r?(add|sub|mul|matmul|truediv|floordiv|mod|pow|and|or|xor|lshift|rshift)"
    r"|neg|abs|invert|lt|le|gt|ge|getitem|setitem)__",
    re.ASCII,
)
# Frameworks define these beside their ops, and they reach files, processes, the network or global settings.
NOT_COMPUTING = re.compile(
    r"load|save|dump|file|print|seed|txt|memmap|dlpack|ctypes"
    r"|(^|_)(open|read|write|store|fs|path|url|fetch|blob|system|shell|run|exec|eval|import|compile|jit|fork"
    r"|spawn|threads?|set|get|reset|use|enable|disable|enabled|default|config|flags|init|monkey|register"
    r"|hooks?|rng|autocast|cache|devices?|cpu|cuda|xpu|ipu|mtia|shard|pin|share|storage|stream|ptr|address"
    r"|backward|grads?)(_|$)",
    re.IGNORECASE,
)


class Refused(Exception):
    """A call that opcheck will not make, as one outside the public tensor API."""


def is_public(api: str, namespaces: Sequence[str]) -> bool:
    """What can be told without the framework."""
    owner, _, name = api.rpartition(".")
    return owner in namespaces and bool(PUBLIC.fullmatch(name)) and not NOT_COMPUTING.search(name)


def resolve(adapter: ModuleType, api: str) -> Any:
    """Raises Refused, or NotImplementedError where this version of the framework has no such name."""
    if not is_public(api, getattr(adapter, "RECORD", ())):
        raise Refused(f"{api} is not in the public tensor API that the adapter's RECORD names")
    owner, _, name = api.rpartition(".")
    if (function := getattr(namespace(owner), name, None)) is None:
        raise NotImplementedError(f"this version has no {api}")
    package = api.partition(".")[0]
    homes = getattr(adapter, "DEFINED_IN", {}).get(package, (f"{package}.",))
    if not callable(function) or inspect.isclass(function) or not _origin(function).startswith(homes):
        raise Refused(f"{api} is not one of the framework's own tensor functions")
    return function


def listing(adapter: ModuleType) -> Iterator[tuple[str, Any]]:
    """Each name that resolves, in the order of RECORD."""
    for owner in getattr(adapter, "RECORD", ()):
        for name in dir(namespace(owner) or ()):
            try:
                yield f"{owner}.{name}", resolve(adapter, f"{owner}.{name}")
            except Exception:
                continue


def namespace(name: str) -> Any:
    """A module or a class in one; None if this version lacks it."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        parent, _, last = name.rpartition(".")
        return getattr(namespace(parent), last, None) if parent else None


def _origin(function: Any) -> str:
    owner = getattr(function, "__objclass__", function)
    return f"{getattr(owner, '__module__', '')}.{getattr(function, '__qualname__', '')}"
