"""`addmm` and `baddbmm`: beta · bias + alpha · x @ y."""

import numpy as np

from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.declare import (
    COMPLEX64,
    FLOATS,
    INT32,
    Array,
    Close,
    Exact,
    Input,
    Op,
    Setup,
    Shape,
    Trait,
    change,
)
from opcheck.ops.layers.contraction import Contraction, summed
from opcheck.ops.layers.products import batched_second

EQUATION = "...ik,...kj->...ij"


def forward(bias: Array, x: Array, y: Array, beta: float, alpha: float) -> dict[str, Close | Exact]:
    value, scale, terms = Contraction.of(EQUATION, x, y).sums()
    # As in BLAS, with a beta of 0 the bias is not read, and may hold NaN.
    shift = beta * bias if beta else 0
    return {"out": summed(shift + alpha * value, np.abs(shift) + abs(alpha) * scale, terms)}


def backward(upstream: Array, bias: Array, x: Array, y: Array, beta: float, alpha: float) -> dict[str, Close]:
    left, right = Contraction.of(EQUATION, x, y).gradients(alpha * upstream)
    return {"bias": unbroadcast(beta * upstream, np.abs(beta * upstream), bias.shape), "x": left, "y": right}


def output_shape(setup: Setup) -> Shape:
    return (*setup.shape[:-1], batched_second(setup)[-1])


def bias_shape(setup: Setup) -> Shape:
    *rows, columns = output_shape(setup)
    return {"whole": (*rows, columns), "row": (*[1] * len(rows), columns), "column": (*rows, 1)}[
        setup.hints.get("bias", "whole")
    ]


def entry(name: str, shape: Shape) -> Op:
    def accepts(setup: Setup) -> bool:
        is_whole = all(isinstance(each, int) for each in setup.attributes.values())
        return len(setup.shape) == len(shape) and (is_whole or not setup.dtype.is_integer)

    return Op(
        name,
        inputs=(Input("bias", bias_shape), Input("x"), Input("y", batched_second)),
        forward=forward,
        backward=backward,
        traits=Trait.READS_VALUES | Trait.AUTOCASTS,
        degree=2,
        shape=shape,
        attributes={"beta": 3, "alpha": 2},
        variants={
            "unscaled": change(attributes={"beta": 1, "alpha": 1}),
            "fractions": change(attributes={"beta": -0.375, "alpha": 0.75}),
            "beta-0": change(attributes={"beta": 0}),
            "bias-of-one-row": change(hints={"bias": "row"}),
        },
        rare_variants={"bias-of-one-column": change(hints={"bias": "column"})},
        arrange=lambda rows, width: (*shape[:-2], rows, width),
        accepts=accepts,
        output=lambda setup: (output_shape(setup), setup.dtype),
        dtypes=(*FLOATS, INT32, COMPLEX64),
        bindings={"paddle": f"paddle.{name}", "torch": f"torch.{name}(bias, x, y, beta=beta, alpha=alpha)"},
    )


ADDMM = entry("addmm", (4, 33))
BADDBMM = entry("baddbmm", (3, 4, 33))
