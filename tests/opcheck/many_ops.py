"""An op file that uses all that an entry can declare, with its bindings."""

import numpy as np

from opcheck.ops.declare import (
    BOOL,
    COMPLEXES,
    F32,
    FLOAT8S,
    INT32,
    INT64,
    INTEGERS,
    Close,
    Exact,
    Input,
    Integers,
    Op,
    Trait,
)


def unique(x):
    values, counts = np.unique(x, return_counts=True)
    return {"values": Exact(values), "counts": Integers(counts, ("int32", "int64"))}


def take_backward(upstream, x, index):
    value, scale = np.zeros(x.shape), np.zeros(x.shape)
    np.add.at(value, (..., index), upstream)
    np.add.at(scale, (..., index), np.abs(upstream))
    return {"x": Close(value, scale, index.size)}


def select_backward(upstream, x, mask):
    value = np.zeros(x.shape)
    value[mask] = upstream
    return {"x": Close(value, np.abs(value))}


def torch_narrow(x, to):
    import torch

    return x.to(getattr(torch, to))


OPS = [
    Op(
        "negative",
        (Input("x"),),
        lambda x: {"out": Exact(-x)},
        lambda upstream, x: {"x": Exact(-upstream)},
        dtypes=(F32, *INTEGERS),
        bindings={"torch": "torch.neg", "tinygrad": "-x"},
    ),
    Op(
        "complex_product",
        (Input("x"), Input("y")),
        lambda x, y: {"out": Close(x * y, np.abs(x * y))},
        lambda upstream, x, y: {
            "x": Close(upstream * y.conj(), np.abs(upstream * y)),
            "y": Close(upstream * x.conj(), np.abs(upstream * x)),
        },
        dtypes=COMPLEXES,
        bindings={"torch": "x * y", "paddle": "paddle.multiply"},
    ),
    Op(
        "either",
        (Input("x"), Input("y")),
        lambda x, y: {"out": Exact(x | y)},
        dtypes=(BOOL, *INTEGERS),
        bindings={"torch": "x | y", "paddle": "paddle.bitwise_or", "tinygrad": "x | y"},
    ),
    Op(
        "to_float8",
        (Input("x", dtype=F32),),
        lambda x, to: {"out": Exact(x, dtypes=(to,))},
        dtypes=FLOAT8S,
        derive=lambda setup: {"to": setup.dtype},
        bindings={"torch": torch_narrow, "paddle": "paddle.cast(x, to)"},
    ),
    Op(
        "from_float8",
        (Input("x"),),
        lambda x: {"out": Exact(x, dtypes=(F32,))},
        traits=Trait.READS_VALUES | Trait.UNARY,
        dtypes=FLOAT8S,
        bindings={"torch": "x.float", "paddle": "x.cast('float32')", "tinygrad": "x.float"},
    ),
    Op(
        "take",
        (Input("x"), Input("index", lambda setup: (7,), dtype=INT64, below=lambda setup: setup.shape[-1])),
        lambda x, index: {"out": Exact(x[..., index])},
        take_backward,
        dtypes=(F32,),
        accepts=lambda setup: bool(setup.shape and setup.shape[-1]),
        output=None,
        bindings={"torch": "x[..., index]"},
    ),
    Op(
        "masked_select",
        (Input("x"), Input("mask", dtype=BOOL)),
        lambda x, mask: {"out": Exact(x[mask])},
        select_backward,
        dtypes=(F32,),
        output=None,
        bindings={"torch": "torch.masked_select"},
    ),
    Op(
        "unique",
        (Input("x"),),
        unique,
        dtypes=(INT32,),
        outputs=("values", "counts"),
        bindings={"torch": "torch.unique(x, return_counts=True)"},
    ),
    Op(
        "stack",
        (Input("xs", shapes=lambda setup: [setup.shape] * 3),),
        lambda xs: {"out": Exact(np.stack(xs))},
        lambda upstream, xs: {f"xs.{at}": Exact(each) for at, each in enumerate(upstream)},
        dtypes=(F32,),
        output=None,
        bindings={"torch": "torch.stack", "paddle": "paddle.stack"},
    ),
    Op(
        "unbind",
        (Input("x"),),
        lambda x: {f"out.{at}": Exact(each) for at, each in enumerate(x)},
        dtypes=(F32,),
        outputs=("out.*",),
        accepts=lambda setup: bool(setup.shape and setup.shape[0]),
        bindings={"torch": "torch.unbind"},
    ),
    Op(
        "scale",
        (Input("x"), Input("factor", scalar=True)),
        lambda x, factor: {"out": Close(x * factor, np.abs(x * factor))},
        dtypes=(F32,),
        bindings={"torch": "torch.mul"},
    ),
]
