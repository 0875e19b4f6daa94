"""Every op of the suite: each Op, or tuple of them, that a family's module has under a public name."""

import importlib
from typing import Any

from opcheck.ops.families import ENTRIES as ENTRIES

OPS = tuple(op for op, _, _ in ENTRIES.values())


def __getattr__(name: str) -> Any:
    """An entry by the name that its module gives it, as `LAYER_NORM`."""
    if module := next((module for _, module, own in ENTRIES.values() if own == name), None):
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
