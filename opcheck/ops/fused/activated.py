"""An activation fused with the sum before it: `fused_bias_act` and `fused_linear_activation`."""

import numpy as np

from opcheck.ops.declare import Array, Close, Input, Op, Setup, Trait, change
from opcheck.ops.elementwise import gelu
from opcheck.ops.fused import linear

GATED = {"geglu": "gelu", "swiglu": "silu"}
# No activation here is steeper.
STEEPEST = 1.13


def activated(total: Close, name: str, factor: Close | None = None) -> Close:
    """Times `factor`. A fused GELU may be the exact one or the tanh approximation, which cuBLAS has."""
    x, gain = total.value, 1.0 if factor is None else factor.value
    size = STEEPEST * total.scale * (1.0 if factor is None else factor.scale)
    if name == "relu":
        return Close(np.maximum(x, 0), size, total.terms)
    shares = [gelu.logistic(x)] if name == "silu" else [gelu.normal(x, each) for each in ("none", "tanh")]
    exact = gelu.activation(x, shares[0], gain)
    return Close(exact.value, exact.scale + size, total.terms, also=x * shares[-1].value * gain)


def bias_act(x: Array, bias: Array | None, activation: str) -> dict[str, Close]:
    shift = 0.0 if bias is None else bias
    value, scale = x + shift, np.abs(x) + np.abs(shift)
    if activation not in GATED:
        return {"out": activated(Close(value, scale), activation)}
    gate, up = map(Close, np.split(value, 2, -1), np.split(scale, 2, -1))
    return {"out": activated(gate, GATED[activation], up)}


def has_halves(setup: Setup) -> bool:
    return len(setup.shape) >= 2 and not (setup.attributes["activation"] in GATED and setup.shape[-1] % 2)


FUSED_BIAS_ACT = Op(
    "fused_bias_act",
    inputs=(Input("x"), Input("bias", lambda setup: setup.shape[-1:], optional=True)),
    forward=bias_act,
    degree=3,
    shape=(4, 48),
    attributes={"activation": "relu"},
    main_variants={name: change(attributes={"activation": name}) for name in ("gelu", *GATED)},
    accepts=has_halves,
    bindings={
        "paddle": "fused.fused_bias_act(x, bias, act_method=activation)",
        "torch": """supported_if(activation == "relu" and bias is not None, "only a sum and ReLU are fused")
            and supported_if(x.dtype.itemsize > 2, "the kernel has no 16-bit types")
            and torch._add_relu(x, bias)""",
    },
)
FUSED_LINEAR_ACTIVATION = Op(
    "fused_linear_activation",
    inputs=(*linear.OPERANDS[:2], Input("bias", linear.outputs, parameter=True)),
    forward=lambda activation, **operands: {"out": activated(linear.affine(**operands), activation)},
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=3,
    attributes={"activation": "relu"},
    main_variants={"gelu": change(attributes={"activation": "gelu"})},
    accepts=lambda setup: len(setup.shape) == 2 and not setup.parameter_dtype,
    bindings={
        "paddle": """supported_if(on_gpu(), "it needs cuBLAS")
            and fused.fused_linear_activation(x, weight, bias, False, True, activation)""",
        "torch": "torch._addmm_activation(bias, x, weight.T, use_gelu=activation == 'gelu')",
    },
)
