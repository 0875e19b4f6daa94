"""The shapes of the large and the model tier. Each can be judged in slabs of its first axis."""

from typing import Any

from opcheck.core.dtypes import BF16, F16, F32, ElementType, Shape
from opcheck.core.op import Change, Sized, change

PAST_31, PAST_32 = 2**31 + 8, 2**32 + 8
WIDTH = 4096
# One row past the limit, so that an offset that wraps is in reach of a signed index, or of an unsigned one.
ROWS: dict[str, tuple[ElementType, Shape]] = {
    "past-2e31": (BF16, (2**31 // WIDTH + 1, WIDTH)),
    "past-2e32": (BF16, (2**32 // WIDTH + 1, WIDTH)),
    "65537-rows": (F32, (2**16 + 1, 1024)),
    "2e23-odd-rows": (F16, (2**23 + 1, 33)),
    "very-wide-rows": (F32, (16, 2**22 + 1)),
}

# Tokens by hidden size, from BERT to the largest dense models. Some counts of tokens fill no whole block.
HIDDEN: tuple[Shape, ...] = (
    (8192, 768), (4099, 1024), (4096, 2048), (4096, 4096),
    (2051, 5120), (2048, 7168), (2048, 8192), (2048, 16384),
)  # fmt: skip
# Paddle has no bfloat16 for some fused norms, and on ROCm for none.
NORMALIZED: tuple[tuple[ElementType, Shape], ...] = (
    *((BF16, shape) for shape in HIDDEN),
    (F16, (8192, 768)),
    (F16, (2048, 4096)),
    (F32, (4099, 1024)),
)
USUAL, LARGEST = (4096, 4096), (8192, 16384)


def large(name: str, dtype: ElementType, shape: Shape, backward: bool = False, **changes: Any) -> Sized:
    return Sized(f"large-{name}", dtype, change(shape=shape, **changes), backward)


def large_rows(backward: bool = False) -> tuple[Sized, ...]:
    return tuple(large(name, dtype, shape, backward) for name, (dtype, shape) in ROWS.items())


def large_flat(past_32: bool = False, **changes: Any) -> tuple[Sized, ...]:
    """Ops that share a loop need only one of them `past_32`, as every 2³² elements cost seconds."""
    counts = {"flat-past-2e31": PAST_31} | ({"flat-past-2e32": PAST_32} if past_32 else {})
    return tuple(large(name, BF16, (count,), **changes) for name, count in counts.items())


def model(shape: Shape, dtype: ElementType = BF16, suffix: str = "", variant: Change | None = None) -> Sized:
    resize = change(shape=shape)
    name = f"model-{'x'.join(map(str, shape))}{suffix}"
    return Sized(name, dtype, (lambda setup: variant(resize(setup))) if variant else resize, backward=True)


def model_norms(suffix: str = "", variant: Change | None = None) -> tuple[Sized, ...]:
    return tuple(model(shape, dtype, suffix, variant) for dtype, shape in NORMALIZED)


# An elementwise kernel picks its path by little but the count of elements.
MODEL_FLAT = (model(USUAL),)
# Tokens by the inner size of a feed-forward layer: GPT-2's, and that of Llama 3 8B.
MODEL_INNER = (model((4099, 3072)), model((2048, 14336)))
MODEL_ROWS = (model(USUAL), model(HIDDEN[0]), model(HIDDEN[-1]))
