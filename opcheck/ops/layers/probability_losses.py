"""Losses between two distributions, element by element. The target gets no gradient."""

from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.ops.declare import Array, Close, Input, Trait, change, fills
from opcheck.ops.layers.reduced_loss import elementwise_loss

if TYPE_CHECKING:
    from opcheck.targets.tinygrad import supported_if

# PyTorch and Paddle hold a logarithm above this, so that a certain and wrong answer has a finite loss.
LOG_FLOOR = -100


def labels(blank: fills.Blank) -> Array:
    """Half are soft, and the others are 0 or 1."""
    return np.asarray(np.clip(blank.stream.uniform(blank.count) * 2 - 0.5, 0, 1))


def nearly_certain(blank: fills.Blank) -> Array:
    """As near to 0 or 1 as a few steps of the type, where a clamp or an added epsilon shows."""
    values = blank.bell()
    margin = np.ceil(np.abs(values) * 4 + 0.5) * blank.dtype.eps
    return np.asarray(np.where(values < 0, margin, 1 - margin))


def times(factor: Array, logarithm: Array) -> Array:
    """With 0 · log 0 = 0."""
    return np.where(factor == 0, 0, factor * logarithm)


def or_one(weight: Array | None) -> Array:
    return np.ones(()) if weight is None else weight


def bce(x: Array, target: Array, weight: Array | None) -> Close:
    value, unbounded = (
        -or_one(weight)
        * (times(target, np.maximum(np.log(x), floor)) + times(1 - target, np.maximum(np.log1p(-x), floor)))
        for floor in (LOG_FLOOR, -np.inf)
    )
    # 1 − x may be rounded before its logarithm is taken.
    return Close(value, value + or_one(weight), also=unbounded)


def bce_slopes(x: Array, target: Array, weight: Array | None) -> dict[str, Close]:
    rising, falling = or_one(weight) * (1 - target) / (1 - x), or_one(weight) * target / x
    # PyTorch and Paddle hold x · (1 − x) above 10⁻¹².
    return {"x": Close(rising - falling, rising + falling, leeway=np.where(x * (1 - x) < 2e-12, np.inf, 0))}


def bce_with_logits(x: Array, target: Array, weight: Array | None, pos_weight: Array | None) -> Close:
    positive = or_one(pos_weight) * target
    value = positive * np.logaddexp(0, -x) + (1 - target) * np.logaddexp(0, x)
    # Kernels add x · (1 − target) to a softplus, and the two cancel. At an infinity that gives NaN.
    scale = or_one(weight) * (1 + positive) * (1 + np.abs(x))
    is_infinite = np.isinf(x)
    limit = np.where(
        is_infinite, times(positive, np.logaddexp(0, -x)) + times(1 - target, np.logaddexp(0, x)), value
    )
    return Close(or_one(weight) * limit, scale, also=np.where(is_infinite, np.nan, or_one(weight) * value))


def bce_with_logits_slopes(
    x: Array, target: Array, weight: Array | None, pos_weight: Array | None
) -> dict[str, Close]:
    positive = or_one(pos_weight) * target
    slope = (1 - target + positive) / (1 + np.exp(-x)) - positive
    return {"x": Close(or_one(weight) * slope, or_one(weight) * (1 + positive))}


def kl(x: Array, target: Array, log_target: bool) -> Close:
    mass, logarithm = (np.exp(target), target) if log_target else (target, np.log(target))
    value = times(mass, logarithm) - mass * x
    # Where the target is 0, a kernel need not read x.
    return Close(value, times(mass, np.abs(logarithm) + np.abs(x)), also=np.where(mass == 0, 0, value))


def kl_slopes(x: Array, target: Array, log_target: bool) -> dict[str, Close]:
    mass = np.exp(target) if log_target else target
    return {"x": Close(-mass, mass)}


def tinygrad_with_logits(x: Any, target: Any, weight: Any, pos_weight: Any, reduction: str) -> Any:
    asked = {
        "pos_weight": pos_weight,
        "reduction": None if reduction == "mean" else reduction,
    }
    options = {name: value for name, value in asked.items() if value is not None}
    supported_if(weight is None, "its loss takes no weight")
    return x.binary_crossentropy_logits(target, **options)


def tinygrad_bce(x: Any, target: Any, weight: Any, reduction: str) -> Any:
    supported_if(weight is None, "its loss takes no weight")
    return x.binary_crossentropy(target, *([] if reduction == "mean" else [reduction]))


TARGET = Input("target", fill=labels, differentiable=False)
WEIGHT = Input("weight", fill=fills.between(0.25, 2), differentiable=False, optional=True)
POS_WEIGHT = Input(
    "pos_weight",
    lambda setup: setup.shape[-1:],
    fill=fills.between(0.25, 4),
    differentiable=False,
    optional=True,
)
WEIGHTED = {"weighted-mean": change(attributes={"reduction": "mean"}, absent=frozenset())}

BINARY_CROSS_ENTROPY = elementwise_loss(
    "binary_cross_entropy",
    bce,
    bce_slopes,
    inputs=(Input("x"), TARGET, WEIGHT),
    traits=Trait.NONE,
    values=fills.probabilities,
    variants={**WEIGHTED, "nearly-certain": change(values=nearly_certain), "certain": change(values=labels)},
    bindings={
        "paddle": "F.binary_cross_entropy",
        "tinygrad": tinygrad_bce,
        "torch": "F.binary_cross_entropy(x, target, weight, reduction=reduction)",
    },
)
BINARY_CROSS_ENTROPY_WITH_LOGITS = elementwise_loss(
    "binary_cross_entropy_with_logits",
    bce_with_logits,
    bce_with_logits_slopes,
    inputs=(Input("x"), TARGET, WEIGHT, POS_WEIGHT),
    degree=1,
    variants=WEIGHTED,
    bindings={
        "paddle": "F.binary_cross_entropy_with_logits(x, target, weight, reduction, pos_weight)",
        "tinygrad": tinygrad_with_logits,
        "torch": "F.binary_cross_entropy_with_logits(x, target, weight, None, None, reduction, pos_weight)",
    },
)
KL_DIV = elementwise_loss(
    "kl_div",
    kl,
    kl_slopes,
    inputs=(Input("x"), TARGET),
    degree=1,
    attributes={"log_target": False},
    variants={
        "batchmean": change(attributes={"reduction": "batchmean"}),
        "log-target": change(attributes={"log_target": True}),
    },
    accepts=lambda setup: bool(setup.shape) or setup.attributes["reduction"] != "batchmean",
    bindings={
        "paddle": "F.kl_div(x, target, reduction, **newer(F.kl_div, log_target, log_target=True))",
        "torch": "F.kl_div(x, target, reduction=reduction, log_target=log_target)",
    },
)
