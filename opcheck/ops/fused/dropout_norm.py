"""layer_norm(residual + dropout(x + input_bias)), in the two settings in which dropout changes nothing."""

# mypy: disable-error-code="import-not-found"
from typing import TYPE_CHECKING, Any

from opcheck.core.bound import Close
from opcheck.core.expectation import Expectation
from opcheck.core.op import Attributes, Input, Op, Setup, change
from opcheck.gpu import norm_plans
from opcheck.ops.fused import fused_norms
from opcheck.ops.norms.layer_norm import NORM
from opcheck.ops.norms.normalization import EPS
from opcheck.ops.sizes import NORMALIZED, model

if TYPE_CHECKING:
    import paddle

    from opcheck.targets.paddle import wide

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


def paddle_dropout_norm(
    x: Any,
    residual: Any,
    input_bias: Any,
    weight: Any,
    bias: Any,
    eps: float,
    dropout: float,
    training: bool,
) -> Any:
    return paddle.incubate.nn.functional.fused_bias_dropout_residual_layer_norm(
        x, residual, input_bias, wide(weight), wide(bias), dropout, eps, training
    )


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
    bindings={"paddle": paddle_dropout_norm},
    kernels=norm_plans.Norm(fused=True),
    # Slabs are cut along the first axis, so a batch of one would be a single slab.
    model=tuple(model((rows, 1, width), dtype) for dtype, (rows, width) in NORMALIZED),
)
