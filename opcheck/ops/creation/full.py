# mypy: disable-error-code="import-not-found"
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.bound import Exact
from opcheck.core.dtypes import BOOL, F32, FLOATS, INTEGERS, Array, ElementType, Shape
from opcheck.core.op import Attributes, Input, Op, Setup, Trait, change, in_one_float
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_FLAT, large_flat

if TYPE_CHECKING:
    import paddle


def full(shape: Shape, value: float, dtype: ElementType) -> dict[str, Exact]:
    filled = np.full(shape, value)
    return {"out": Exact(filled, also=F32.round(filled) if dtype.is_16_bit else None)}


def full_batch_size_like(x: Array, shape: Shape, value: float, dtype: ElementType) -> dict[str, Exact]:
    return full((x.shape[0], *shape[1:]), value, dtype)


def usual_value(dtype: ElementType) -> float:
    return True if dtype is BOOL else 7 if dtype.is_integer else 0.1


def arguments(setup: Setup, shape: Shape) -> Attributes:
    return {"shape": shape, "value": setup.hints.get("value", usual_value)(setup.dtype), "dtype": setup.dtype}


def value_fits(setup: Setup) -> bool:
    return isinstance(arguments(setup, ())["value"], int) == setup.dtype.is_integer


def paddle_full_batch_size_like(x: Any, shape: list[int], value: float, dtype: str) -> Any:
    # No public function has reached this kernel since `fluid` was removed.
    kind, place = getattr(paddle, dtype), paddle.framework._current_expected_place()
    return paddle._C_ops.full_batch_size_like(x, shape, kind, value, 0, 0, place)


FULL = Op(
    "full",
    inputs=(),
    forward=full,
    traits=Trait.NONE,
    variants={
        "nan": change(hints={"value": lambda dtype: math.nan}),
        "infinity": change(hints={"value": lambda dtype: -math.inf}),
        "negative-zero": change(hints={"value": lambda dtype: -0.0}),
        "tie": change(hints={"value": lambda dtype: 1 + 1.5 * dtype.eps}),
    },
    rare_variants={
        "largest": change(hints={"value": lambda dtype: dtype.largest}),
        "subnormal": change(hints={"value": lambda dtype: dtype.smallest_normal / 4}),
    },
    # In int64, no float holds it.
    main_variants={"next-to-largest": change(hints={"value": lambda dtype: int(dtype.largest) - 1})},
    dtypes=(*FLOATS, BOOL, *INTEGERS),
    derive=lambda setup: arguments(setup, setup.shape),
    accepts=value_fits,
    bindings={
        "jax": "jnp.full",
        "paddle": "paddle.full",
        "tinygrad": "tinygrad.Tensor.full(tuple(shape), value, dtype=dtype_named(dtype))",
        "torch": "torch.full(shape, value, dtype=getattr(torch, dtype), device=settings['device'])",
    },
    plain=in_one_float,
    kernels=plans.Fill(),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
)
FULL_BATCH_SIZE_LIKE = replace(
    FULL,
    name="full_batch_size_like",
    inputs=(Input("x"),),
    forward=full_batch_size_like,
    derive=lambda setup: arguments(setup, (1, *setup.shape[1:], 2)),
    accepts=lambda setup: bool(setup.shape),
    main_variants={},
    dtypes=FLOATS,
    bindings={"paddle": paddle_full_batch_size_like},
    kernels=None,
    large=(),
    model=(),
)
