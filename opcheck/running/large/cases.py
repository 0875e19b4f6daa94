"""The large tier's cases. Each can be judged in slabs of its first axis."""

from collections.abc import Iterator
from typing import Any

from opcheck.core import fills
from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F16, F32, DType, Shape
from opcheck.core.op import Op
from opcheck.core.tailored import tailored

PAST_31, PAST_32 = 2**31 + 8, 2**32 + 8
WIDTH = 4096
# One row past the limit, so that an offset that wraps is in reach of a signed index, or of an unsigned one.
ROWS: dict[str, tuple[DType, Shape]] = {
    "past-2e31": (BF16, (2**31 // WIDTH + 1, WIDTH)),
    "past-2e32": (BF16, (2**32 // WIDTH + 1, WIDTH)),
    "65537-rows": (F32, (2**16 + 1, 1024)),
    "2e23-odd-rows": (F16, (2**23 + 1, 33)),
    "very-wide-rows": (F32, (16, 2**22 + 1)),
}
IMAGES: dict[str, tuple[DType, Shape]] = {
    "past-2e31": (BF16, (2**11 + 1, 64, 2**14)),
    "past-2e32": (BF16, (2**12 + 1, 64, 2**14)),
    "65537-rows": (F32, (2**16 + 1, 96, 11)),
    "very-wide-rows": (F32, (2, 32, 2**18 + 1)),
}
NORMS = ("layer_norm", "rms_norm", "fused_layer_norm", "fused_rms_norm")
# The others of a family share their loops with these, and every 2³² elements cost seconds.
FLAT_PAST_32 = ("cast", "full", "shape", "exp", "add", "less_than", "sum", "squared_l2_norm")
FLAT = (
    *FLAT_PAST_32, "expm1", "logit", "multiply", "mean",
    "equal", "not_equal", "less_equal", "greater_than", "greater_equal",
)  # fmt: skip
FLAT_CHANGES: dict[str, dict[str, Any]] = {
    "sum": {"attributes": {"axis": None}},
    "mean": {"attributes": {"axis": None}},
    "shape": {"values": fills.zeros},
}


def large_cases(op: Op, seed: int = 0) -> Iterator[Case]:
    for backward in (False, True) if op.name in (*NORMS, "group_norm") else (False,):
        for name, dtype, changes in _changes(op):
            yield tailored(op, f"large-{name}", dtype, backward, seed, **changes)


def _changes(op: Op) -> Iterator[tuple[str, DType, dict[str, Any]]]:
    if op.name in (*NORMS, "softmax", "sum", "mean"):
        for name, (dtype, shape) in ROWS.items():
            yield name, dtype, {"shape": shape}
    if op.name == "group_norm":
        for name, (dtype, (batch, channels, positions)) in IMAGES.items():
            yield name, dtype, {"shape": (batch, channels, positions), "attributes": {"groups": 32}}
            if name != "past-2e32":
                last = {"groups": 32, "channels_last": True}
                yield (
                    f"{name}-channels-last",
                    dtype,
                    {"shape": (batch, positions, channels), "attributes": last},
                )
    if op.name == "sum":
        yield "past-2e31-first-axis", BF16, {"shape": ROWS["past-2e31"][1], "attributes": {"axis": 0}}
    if op.name in FLAT:
        more = FLAT_CHANGES.get(op.name, {})
        yield "flat-past-2e31", BF16, {"shape": (PAST_31,), **more}
        if op.name in FLAT_PAST_32:
            yield "flat-past-2e32", BF16, {"shape": (PAST_32,), **more}
    # CPU builds have few kernels in 16 bits.
    if op.name == "shape":
        yield "flat-past-2e31", F32, {"shape": (PAST_31,), **more}
    if op.name == "layer_norm":
        yield "past-2e31", F32, {"shape": ROWS["past-2e31"][1]}
