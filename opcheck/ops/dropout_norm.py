"""layer_norm(residual + dropout(x + input_bias)), in the two settings in which dropout changes nothing."""

from typing import Any

from opcheck.core.bound import Close
from opcheck.core.expectation import Expectation
from opcheck.core.op import Attributes, Input, Op, Setup, change
from opcheck.ops import fused_norms
from opcheck.ops.layer_norm import NORM
from opcheck.ops.normalization import EPS

PLAIN: Attributes = {"axis": -1, "residual_alpha": 1.0, "quant_scale": None, "centre": True}


def forward(dropout: float, training: bool, **arguments: Any) -> dict[str, Expectation]:
    return {"out": fused_norms.forward(**arguments, **PLAIN)["out"]}


def backward(dropout: float, training: bool, **arguments: Any) -> dict[str, Close]:
    return fused_norms.backward(**arguments, **PLAIN)


def phase(setup: Setup) -> Attributes:
    training = setup.backward or "training" in setup.hints
    return {"training": training, "dropout": 0.0 if training else 0.5}


def last_axis(setup: Setup) -> tuple[int, ...]:
    return setup.shape[-1:]


FUSED_BIAS_DROPOUT_RESIDUAL_LAYER_NORM = Op(
    "fused_bias_dropout_residual_layer_norm",
    inputs=(
        Input("x"),
        Input("residual"),
        Input("input_bias", last_axis, optional=True),
        Input("weight", last_axis, parameter=True, optional=True),
        Input("bias", last_axis, parameter=True, optional=True),
    ),
    forward=forward,
    backward=backward,
    traits=NORM,
    degree=2,
    shape=(2, 2, 33),
    attributes={"eps": EPS},
    variants={"training": change(hints={"training": True})},
    derive=phase,
    arrange=lambda rows, width: (1, rows, width),
    accepts=lambda setup: len(setup.shape) == 3 and not (setup.backward and setup.hints),
)
