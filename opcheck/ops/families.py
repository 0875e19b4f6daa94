"""The families of ops. Each is a package here, whose modules are searched for entries."""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from opcheck.core.op import Op
from opcheck.core.selection import is_api

FAMILIES = {
    "norms": "Norms",
    "fused": "Fused and LLM",
    "elementwise": "Elementwise",
    "reduction": "Reductions and scans",
    "indexing": "Indexing and shape",
    "layers": "Layers and algebra",
    "creation": "Creation and casts",
}
"""Titles by package, in the order in which they are run and shown."""
OWN_FAMILY = "Your own ops"
RECORDED_FAMILY = "Recorded calls"


def _entries() -> Iterator[tuple[Op, str, str]]:
    for family in FAMILIES:
        for module in pkgutil.iter_modules([str(Path(__file__).with_name(family))], f"{family}."):
            for name, value in vars(importlib.import_module(f"opcheck.ops.{module.name}")).items():
                for op in value if isinstance(value, tuple | list) else [value]:
                    if isinstance(op, Op) and not name.startswith("_"):
                        yield op, module.name, name


def _declared() -> dict[str, tuple[Op, str, str]]:
    found: dict[str, tuple[Op, str, str]] = {}
    for op, module, name in _entries():
        if found.setdefault(op.name, (op, module, name))[0] is not op:
            raise ValueError(f"{module} and {found[op.name][1]} each declare an op {op.name}")
    return found


ENTRIES = _declared()
"""By the op's name: the op, the first module that has it, as `norms.layer_norm`, and its name there."""


def family_of(op: str) -> str:
    """The family's title."""
    if op in ENTRIES:
        return FAMILIES[ENTRIES[op][1].partition(".")[0]]
    return RECORDED_FAMILY if is_api(op) else OWN_FAMILY
