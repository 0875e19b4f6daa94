"""A call's arguments as JSON. What JSON lacks is an object with one key, such as `{"tuple": [2, 3]}`."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

# Options and equations need no more, and a path, an address or a device's file would.
TEXT = re.compile(r"(?:[\w ,()>+*-]|\.\.\.){0,120}", re.ASCII)
MAX_DEPTH = 8
MAX_ITEMS = 1024
MAX_TENSORS = 64
MAX_ELEMENTS = 2**26
MAX_VALUES = 1024
"""A larger tensor is kept without its values."""
TYPES = (
    "float32", "float64", "float16", "bfloat16", "complex64", "complex128",
    "bool", "int8", "uint8", "int32", "int64",
)  # fmt: skip


class NotPlain(ValueError):
    """A value that a file of calls cannot hold."""


def encode(value: Any, other: Callable[[Any], Any], depth: int = 0) -> Any:
    """`other` encodes tensors and dtypes, or raises NotPlain."""

    def each(items: Any) -> list[Any]:
        if depth >= MAX_DEPTH or len(items) > MAX_ITEMS:
            raise NotPlain("a list that is too long or too deep")
        return [encode(item, other, depth + 1) for item in items]

    kind = type(value)
    if value is None or kind in (bool, int):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"float": str(value)}
    if kind is str:
        return _text(value)
    if kind is complex:
        return {"complex": each([value.real, value.imag])}
    if kind is slice:
        return {"slice": each([value.start, value.stop, value.step])}
    if value is ...:
        return {"ellipsis": None}
    if isinstance(value, list | range):
        return each(value)
    return {"tuple": each(value)} if isinstance(value, tuple) else other(value)


def decode(value: Any, tags: Mapping[str, Callable[[Any], Any]], depth: int = 0) -> Any:
    """`tags` decode what `other` encoded. Raises NotPlain for anything that `encode` cannot have written."""

    def each(items: list[Any]) -> list[Any]:
        if depth >= MAX_DEPTH or len(items) > MAX_ITEMS:
            raise NotPlain("a list that is too long or too deep")
        return [decode(item, tags, depth + 1) for item in items]

    match value:
        case None | int():
            return value
        case float() if math.isfinite(value):
            return value
        case str():
            return _text(value)
        case list():
            return each(value)
        case dict() if len(value) != 1:
            pass
        case {"tuple": list(items)}:
            return tuple(each(items))
        case {"slice": [_, _, _] as items}:
            return slice(*each(list(items)))
        case {"float": "nan" | "inf" | "-inf" as text}:
            return float(text)
        case {"complex": [_, _] as items} if all(type(part) is float for part in each(list(items))):
            return complex(*each(list(items)))
        case {"ellipsis": None}:
            return ...
        case dict() if value.keys() <= tags.keys():
            [(tag, held)] = value.items()
            return tags[tag](held)
    raise NotPlain(f"{value!r:.40}, which is no argument")


def _text(text: str) -> str:
    if not TEXT.fullmatch(text):
        raise NotPlain("text that could be a path, or is too long")
    return text
