"""Rows of zeros with a single one."""

import numpy as np

from opcheck.ops.declare import (
    BOOL,
    F32,
    F64,
    FLOATS,
    INT32,
    INT64,
    INTEGERS,
    Array,
    ElementType,
    Exact,
    Input,
    Op,
    Trait,
    change,
)


def eye(n: int, m: int, dtype: ElementType) -> dict[str, Exact]:
    return {"out": Exact(np.eye(n, m, dtype=np.int64))}


def one_hot(x: Array, num_classes: int) -> dict[str, Exact]:
    # Each framework has a type of its own for the result.
    hot = np.asarray(x[..., None] == np.arange(num_classes), np.int64)
    return {"out": Exact(hot, dtypes=(INT64, INT32, F32, F64))}


EYE = Op(
    "eye",
    inputs=(),
    forward=eye,
    traits=Trait.NONE,
    shape=(7, 7),
    dtypes=(*FLOATS, BOOL, *INTEGERS),
    derive=lambda setup: {"n": setup.shape[0], "m": setup.shape[1], "dtype": setup.dtype},
    accepts=lambda setup: len(setup.shape) == 2,
    variants={
        "wide": change(shape=(3, 8)),
        "tall": change(shape=(8, 3)),
        # Rows and columns counted in bfloat16 would be equal beside the diagonal.
        "past-256": change(shape=(260, 260)),
    },
    bindings={
        "jax": "jnp.eye(n, m, dtype=dtype)",
        "paddle": "paddle.eye",
        # It took one size until July 2024.
        "tinygrad": "tinygrad.Tensor.eye(*((n,) if n == m else (n, m)), dtype=dtype_named(dtype))",
        "torch": "torch.eye(n, m, dtype=getattr(torch, dtype), device=settings['device'])",
    },
)
ONE_HOT = Op(
    "one_hot",
    inputs=(Input("x", below=lambda setup: setup.attributes["num_classes"]),),
    forward=one_hot,
    traits=Trait.NONE,
    dtypes=(INT64, INT32),
    attributes={"num_classes": 7},
    variants={
        "one-class": change(attributes={"num_classes": 1}),
        "many-classes": change(shape=(3, 5), attributes={"num_classes": 1000}),
    },
    bindings={
        "jax": "jax.nn.one_hot",
        "paddle": "F.one_hot",
        "tinygrad": "x.one_hot",
        "torch": "supported_if(x.dtype == torch.int64, 'it takes int64') and F.one_hot(x, num_classes)",
    },
)
