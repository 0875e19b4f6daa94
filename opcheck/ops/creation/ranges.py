"""Evenly spaced numbers. The setup's shape is that of the result."""

import math

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import FLOATS, INTEGERS, Close, ElementType, Exact, Op, Setup, Trait, change


def arange(start: float, end: float, step: float, dtype: ElementType) -> dict[str, Close | Exact]:
    offsets = np.arange(max(math.ceil((end - start) / step), 0)) * step
    if dtype.is_integer:
        return {"out": Exact(start + offsets)}
    return {"out": Close(start + offsets.astype(float), abs(start) + np.abs(offsets), offsets.size)}


def arange_arguments(setup: Setup) -> Attributes:
    [count], step = setup.shape, setup.hints.get("step", 1)
    start = setup.dtype.largest - count * step if "at_the_top" in setup.hints else setup.hints.get("start", 0)
    # Half a step short, so that no rounding decides the length.
    short = 0 if not count else step / 2 if isinstance(step, float) else int(step / 2)
    span = (count * step - short) * (-1 if "away" in setup.hints else 1)
    return {"start": start, "end": start + span, "step": step, "dtype": setup.dtype}


def arange_fits(setup: Setup) -> bool:
    if len(setup.shape) != 1:
        return False
    if not setup.dtype.is_integer:
        return "at_the_top" not in setup.hints
    arguments, limits = arange_arguments(setup), np.iinfo(setup.dtype.numpy)
    numbers = (arguments[name] for name in ("start", "end", "step"))
    return all(isinstance(each, int) and limits.min <= each <= limits.max for each in numbers)


def linspace(start: float, end: float, steps: int, dtype: ElementType) -> dict[str, Close]:
    # Kernels count from either end.
    return {"out": Close(np.linspace(start, end, steps), np.full(steps, abs(start) + abs(end)))}


ARANGE = Op(
    "arange",
    inputs=(),
    forward=arange,
    traits=Trait.NONE,
    shape=(33,),
    arrange=lambda rows, width: (width,),
    dtypes=(*FLOATS, *INTEGERS),
    derive=arange_arguments,
    accepts=arange_fits,
    variants={
        "fractional-step": change(hints={"start": -1.5, "step": 0.1}),
        "negative-fractional-step": change(hints={"start": 2.0, "step": -0.375}),
        "step-away-from-the-end": change(hints={"start": 40, "away": True}),
        "negative-step-away-from-the-end": change(hints={"step": -2, "away": True}),
    },
    main_variants={
        "uneven-step": change(hints={"start": 5, "step": 3}),
        "negative-step": change(hints={"start": 20, "step": -3}),
        "up-to-the-largest": change(hints={"at_the_top": True}),
    },
    bindings={
        "jax": "jnp.arange",
        "paddle": "paddle.arange",
        "tinygrad": "tinygrad.Tensor.arange(start, end, step, dtype=dtype_named(dtype))",
        "torch": "supported_if((end - start) * step >= 0, 'the step must lead to the end')"
        " and torch.arange(start, end, step, dtype=getattr(torch, dtype), device=settings['device'])",
    },
)
LINSPACE = Op(
    "linspace",
    inputs=(),
    forward=linspace,
    traits=Trait.NONE,
    shape=(34,),
    arrange=lambda rows, width: (width,),
    attributes={"start": -1.5, "end": 4.0},
    derive=lambda setup: {"steps": setup.shape[0], "dtype": setup.dtype},
    accepts=lambda setup: len(setup.shape) == 1,
    variants={
        "descending": change(attributes={"start": 7.0, "end": 0.25}),
        "equal-ends": change(attributes={"end": -1.5}),
        "integer-ends": change(attributes={"start": 2, "end": 9}),
        "two-steps": change(shape=(2,)),
    },
    # The distance between the ends overflows float16, though every element fits.
    main_variants={"far-ends": change(attributes={"start": -49152.0, "end": 49152.0})},
    bindings={
        "jax": "jnp.linspace(start, end, steps, dtype=dtype)",
        "paddle": "paddle.linspace",
        "tinygrad": "tinygrad.Tensor.linspace(start, end, steps, dtype=dtype_named(dtype))",
        "torch": "torch.linspace(start, end, steps, dtype=getattr(torch, dtype), device=settings['device'])",
    },
)
