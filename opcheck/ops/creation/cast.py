"""A cast is filed under the type being tested, and goes into it unless its name says `to-`."""

from dataclasses import replace

from opcheck.core.bound import Exact
from opcheck.core.dtypes import BF16, F32, F64, Array, DType, ElementType
from opcheck.core.op import Change, Input, Op, Setup, Trait, change
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_FLAT, large_flat


def partner(setup: Setup) -> DType:
    return DType(setup.hints.get("partner", F64 if setup.dtype is F32 else F32))


def source(setup: Setup) -> ElementType:
    return setup.data_dtype or partner(setup)


def destination(setup: Setup) -> ElementType:
    return partner(setup) if source(setup) is setup.dtype else setup.dtype


def forward(x: Array, dtype: DType) -> dict[str, Exact]:
    # Hardware has no conversion from float64 to 16 bits, so rounding to float32 first is as good.
    return {"out": Exact(x, dtypes=(dtype,), also=F32.round(x) if dtype.is_16_bit else None)}


def backward(upstream: Array, x: Array, dtype: DType) -> dict[str, Exact]:
    return {"x": Exact(upstream)}


def out_to(other: DType) -> Change:
    return lambda setup: replace(setup, data_dtype=setup.dtype, hints={"partner": other})


CAST = Op(
    "cast",
    inputs=(Input("x", dtype=source),),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.ROUNDS | Trait.UNARY,
    variants={"to-float64": out_to(F64)},
    rare_variants={
        **{f"from-{other}": change(hints={"partner": other}) for other in DType},
        **{f"to-{other}": out_to(other) for other in DType if other is not F64},
    },
    derive=lambda setup: {"dtype": destination(setup)},
    accepts=lambda setup: partner(setup) is not setup.dtype,
    output=lambda setup: (setup.shape, destination(setup)),
    bindings={
        "paddle": "paddle.cast",
        "tinygrad": "x.cast(dtype_named(dtype))",
        "torch": "x.to(getattr(torch, dtype))",
    },
    kernels=plans.Cast(),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
    timed=lambda setup: change(hints={"partner": BF16} if setup.dtype is F32 else {})(setup),
)
