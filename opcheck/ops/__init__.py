"""Every op of the suite: each Op, or tuple of them, that a module of this package has under a public name."""

import importlib
import pkgutil
from collections.abc import Iterator

from opcheck.core.op import Op

# These run first, in this order, and the other families by name.
_LEADING = (
    "layer_norm", "rms_norm", "group_norm", "fused_norms", "dropout_norm", "cast", "full", "shape",
    "exponentials", "logit", "comparisons", "squared_l2_norm", "reductions", "softmax", "matmul", "concat",
    "arithmetic", "sampling",
)  # fmt: skip


def _entries() -> Iterator[tuple[Op, str, str]]:
    for family in dict.fromkeys([*_LEADING, *(each.name for each in pkgutil.iter_modules(__path__))]):
        for name, value in vars(importlib.import_module(f"{__name__}.{family}")).items():
            for op in value if isinstance(value, tuple | list) else [value]:
                if isinstance(op, Op) and not name.startswith("_"):
                    globals().setdefault(name, value)
                    yield op, family, name


def _declared() -> dict[str, tuple[Op, str, str]]:
    found: dict[str, tuple[Op, str, str]] = {}
    for op, family, name in _entries():
        if found.setdefault(op.name, (op, family, name))[0] is not op:
            raise ValueError(f"{family}.py and {found[op.name][1]}.py each declare an op {op.name}")
    return found


ENTRIES = _declared()
"""By the op's name: the op, a module that has it, and its name there."""
OPS = tuple(op for op, _, _ in ENTRIES.values())
