"""XPU's op lists. Paddle runs a kernel on an XPU only in the dtypes that one of them allows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from opcheck.registry.paddle.outline import without_comments

_ENTRY = re.compile(r'"(\w+)"\s*,([^"]*)')
_DTYPE = re.compile(r"(?:DataType|vartype)::(\w+)")
_OLDER = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}

OpList = frozenset[tuple[str, str]]
"""Pairs of an operator and a dtype."""


def read_op_list(text: str) -> OpList:
    return frozenset(
        (name, _OLDER.get(dtype.lower(), dtype.lower()))
        for name, rest in _ENTRY.findall(without_comments(text))
        for dtype in _DTYPE.findall(rest)
    )


def allowed(lists: Iterable[OpList], renamed: Iterable[tuple[str, str]]) -> Mapping[str, set[str]]:
    """Dtypes by kernel. The lists use a kernel's name or its older one; `renamed` pairs the two."""
    listed = defaultdict(set)
    for name, dtype in frozenset[tuple[str, str]]().union(*lists):
        listed[name].add(dtype)
    by_kernel = defaultdict(set, {name: set(dtypes) for name, dtypes in listed.items()})
    for new, old in renamed:
        for suffix in ("", "_grad"):
            by_kernel[new.rstrip("_") + suffix] |= listed.get(old + suffix, set())
    return dict(by_kernel)
