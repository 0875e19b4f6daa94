"""Gated linear units: one tensor times an activation of another."""

from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.gpu.activations import Activation
from opcheck.ops.declare import Array, Close, Input, Op, Setup, Trait, change
from opcheck.ops.elementwise.gelu import TANH, Curve, activation, logistic, normal, pulled, self_gated
from opcheck.ops.sizes import MODEL_INNER, large_flat

if TYPE_CHECKING:
    from opcheck.targets.paddle import fused, paddle, supported_if  # type: ignore[attr-defined]


def gradients(upstream: Array, up: Array, gate: Curve) -> dict[str, Close]:
    by_up = Close(np.asarray(upstream * gate.value), np.abs(upstream) * gate.scale)
    return {"gate": pulled(upstream * up, gate), "up": by_up}


def glu(x: Array, axis: int) -> dict[str, Close]:
    up, gate = np.split(x, 2, axis)
    share = logistic(gate)
    return {"out": Close(up * share.value, np.abs(up) * share.scale)}


def glu_backward(upstream: Array, x: Array, axis: int) -> dict[str, Close]:
    up, gate = np.split(x, 2, axis)
    halves = gradients(upstream, up, logistic(gate))
    first, second = halves["up"], halves["gate"]
    value, scale = ([first.value, second.value], [first.scale, second.scale])
    return {"x": Close(np.concatenate(value, axis), np.concatenate(scale, axis))}


def has_two_halves(setup: Setup) -> bool:
    return bool(setup.shape) and setup.shape[setup.attributes["axis"]] % 2 == 0


def paddle_geglu(gate: Any, up: Any, approximate: str) -> Any:
    supported_if(approximate == "none" and gate.ndim > 1, "the op takes rows, and its GELU is exact")
    return fused.fused_bias_act(paddle.concat([gate, up], -1), act_method="geglu")


SWIGLU = Op(
    "swiglu",
    inputs=(Input("gate"), Input("up")),
    forward=lambda gate, up: {"out": activation(gate, logistic(gate), up)},
    backward=lambda upstream, gate, up: gradients(upstream, up, self_gated(gate, logistic(gate))),
    traits=Trait.READS_VALUES | Trait.ELEMENTWISE,
    degree=2,
    bindings={"paddle": "fused.swiglu"},
    kernels=Activation("gate"),
    large=large_flat(),
    model=MODEL_INNER,
)
GEGLU = Op(
    "geglu",
    inputs=SWIGLU.inputs,
    forward=lambda gate, up, approximate: {"out": activation(gate, normal(gate, approximate), up)},
    backward=lambda upstream, gate, up, approximate: gradients(
        upstream, up, self_gated(gate, normal(gate, approximate))
    ),
    traits=SWIGLU.traits,
    degree=3,
    attributes={"approximate": "none"},
    main_variants={"tanh": change(attributes=TANH)},
    bindings={"paddle": paddle_geglu},
    kernels=SWIGLU.kernels,
    model=MODEL_INNER[:1],
)
GLU = Op(
    "glu",
    inputs=(Input("x"),),
    forward=glu,
    backward=glu_backward,
    degree=1,
    shape=(4, 66),
    attributes={"axis": -1},
    variants={
        "first-axis": change(attributes={"axis": 0}),
        "middle-axis": change(attributes={"axis": 1}, shape=(3, 6, 17)),
        "negative-axis": change(attributes={"axis": -3}, shape=(3, 2, 5, 4)),
    },
    arrange=lambda rows, width: (rows, 2 * width),
    accepts=has_two_halves,
    output=None,
    bindings={"jax": "jax.nn.glu", "paddle": "F.glu", "torch": "F.glu"},
)
