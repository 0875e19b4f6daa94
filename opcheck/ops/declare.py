"""All that an op's entry needs, under one name. docs/ops.md shows how it is used."""

from dataclasses import replace
from typing import Any

from opcheck.core import fills
from opcheck.core.bound import Close, Exact, Integers
from opcheck.core.choices import OneOf
from opcheck.core.dtypes import (
    BF16,
    BOOL,
    COMPLEX64,
    COMPLEX128,
    COMPLEXES,
    F16,
    F32,
    F64,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    FLOAT8S,
    FLOATS,
    INT8,
    INT32,
    INT64,
    INTEGERS,
    UINT8,
    Array,
    ElementType,
    Shape,
)
from opcheck.core.op import Input, Op, Setup, Trait, change, without

__all__ = [
    "BF16",
    "BOOL",
    "COMPLEX64",
    "COMPLEX128",
    "COMPLEXES",
    "F16",
    "F32",
    "F64",
    "FLOAT8S",
    "FLOAT8_E4M3",
    "FLOAT8_E5M2",
    "FLOATS",
    "INT8",
    "INT32",
    "INT64",
    "INTEGERS",
    "UINT8",
    "Array",
    "Close",
    "ElementType",
    "Exact",
    "Input",
    "Integers",
    "OneOf",
    "Op",
    "Setup",
    "Shape",
    "Trait",
    "change",
    "extend",
    "fills",
    "without",
]  # fmt: skip


def extend(name: str, **fields: Any) -> Op:
    """A built-in op with more variants, attributes or bindings. Any other field replaces its own."""
    from opcheck.ops import ENTRIES  # which imports this module

    if name not in ENTRIES:
        raise ValueError(f"there is no built-in op {name!r} to extend")
    op = ENTRIES[name][0]
    if fields.get("attributes", {}).keys() - op.attributes.keys():
        op = replace(op, bindings={})  # they would pass the new argument wrongly, or drop it
    for field, value in fields.items():
        if isinstance(own := getattr(op, field, None), dict):
            fields[field] = {**own, **value}
    return replace(op, **fields)
