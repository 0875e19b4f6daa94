"""A cast is filed under the type being tested, and goes into it unless its name says `to-`."""

# mypy: disable-error-code="import-not-found"
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Exact
from opcheck.core.dtypes import (
    BF16,
    BOOL,
    BY_NAME,
    F32,
    F64,
    FLOATS,
    INT8,
    INT32,
    INT64,
    INTEGERS,
    UINT8,
    Array,
    DType,
    ElementType,
)
from opcheck.core.fills import Blank, Fill
from opcheck.core.op import Change, Input, Op, Setup, Trait, change
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_FLAT, large_flat

if TYPE_CHECKING:
    import jax

    from opcheck.targets.jax import supported_if

INTEGER_PARTNERS = {BOOL: INT32, INT8: INT32, UINT8: INT32, INT32: INT64, INT64: INT32}


def partner(setup: Setup) -> ElementType:
    usual = INTEGER_PARTNERS.get(setup.dtype, F64 if setup.dtype is F32 else F32)
    return BY_NAME[setup.hints.get("partner", usual)]


def source(setup: Setup) -> ElementType:
    return setup.data_dtype or partner(setup)


def destination(setup: Setup) -> ElementType:
    return partner(setup) if source(setup) is setup.dtype else setup.dtype


def is_between_floats(setup: Setup) -> bool:
    return not (source(setup).is_integer or destination(setup).is_integer)


def integers_of_every_size(blank: Blank) -> Array:
    values = fills.extremes(blank)
    return np.asarray(values >> (np.arange(blank.count) % (8 * values.itemsize)).astype(values.dtype))


def floats_within(integer: ElementType) -> Fill:
    """Of every size that the type holds. What any other float becomes is not defined."""

    def fill(blank: Blank) -> Array:
        exponents = np.arange(blank.count) % (8 * integer.numpy.itemsize)
        values = blank.stored.round(np.ldexp(blank.bell(), exponents))
        values = np.abs(values) if integer is UINT8 else values
        return np.where(np.abs(values) < integer.largest, values, 0.75)

    return fill


def values(setup: Setup) -> Fill:
    if source(setup) in INTEGERS:
        return integers_of_every_size
    if source(setup) in FLOATS and destination(setup) in INTEGERS:
        return floats_within(destination(setup))
    if source(setup) in FLOATS and destination(setup) is BOOL:
        return fills.specials
    return Input("x", dtype=source).values(setup)


def is_valid(setup: Setup) -> bool:
    """A cast from or to integers has no gradient, and values of its own."""
    is_plain = not setup.backward and setup.values is fills.ordinary
    return partner(setup) is not setup.dtype and (is_plain or is_between_floats(setup))


def forward(x: Array, dtype: ElementType) -> dict[str, Exact]:
    if dtype.is_integer:
        return {"out": Exact(x != 0 if dtype is BOOL else x.astype(np.int64), dtypes=(dtype,))}
    # Hardware has no conversion from float64 to 16 bits, so rounding to float32 first is as good.
    return {"out": Exact(x, dtypes=(dtype,), also=F32.round(x) if dtype.is_16_bit else None)}


def backward(upstream: Array, x: Array, dtype: ElementType) -> dict[str, Exact]:
    return {"x": Exact(upstream)}


def out_to(other: ElementType) -> Change:
    return lambda setup: replace(setup, data_dtype=setup.dtype, hints={"partner": other})


def jax_cast(x: Any, dtype: str) -> Any:
    if x.dtype == "float64" and dtype in ("float32", "bfloat16") and not isinstance(x, jax.core.Tracer):
        sizes = np.abs(np.asarray(x))
        supported_if(not ((sizes > 0) & (sizes < 2.0**-126)).any(), "JAX flushes subnormals to zero")
    return x.astype(dtype)


CAST = Op(
    "cast",
    inputs=(Input("x", dtype=source, draw=values),),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.ROUNDS | Trait.UNARY,
    dtypes=(*FLOATS, BOOL, *INTEGERS),
    variants={
        "to-float64": out_to(F64),
        **{f"from-{other}": change(hints={"partner": other}) for other in (BOOL, *INTEGERS)},
        **{f"to-{other}": out_to(other) for other in (BOOL, *INTEGERS)},
    },
    rare_variants={
        **{f"from-{other}": change(hints={"partner": other}) for other in DType},
        **{f"to-{other}": out_to(other) for other in DType if other is not F64},
    },
    derive=lambda setup: {"dtype": destination(setup)},
    accepts=is_valid,
    output=lambda setup: (setup.shape, destination(setup)),
    bindings={
        "jax": jax_cast,
        "paddle": "paddle.cast",
        "tinygrad": "x.cast(dtype_named(dtype))",
        "torch": "x.to(getattr(torch, dtype))",
    },
    plain=is_between_floats,
    kernels=plans.Cast(),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
    timed=lambda setup: change(hints={"partner": BF16} if setup.dtype is F32 else {})(setup),
)
