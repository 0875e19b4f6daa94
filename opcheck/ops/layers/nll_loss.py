"""`nll_loss`, with the classes along the second axis."""

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import INT64, Array, Close, Input, Op, Setup, Shape, change, fills
from opcheck.ops.layers.reduced_loss import MEAN, REDUCTIONS, reduced


def picked(
    x: Array, target: Array, weight: Array | None, ignore_index: int, reduction: str
) -> tuple[Array, Array, float]:
    """Each label's place and weight, which is 0 if it is ignored, and what their sum is divided by."""
    counts = target != ignore_index
    labels = np.where(counts, target, 0)
    weights = counts * (1.0 if weight is None else weight[labels])
    return labels[:, None], weights, weights.sum() if reduction == "mean" else 1


def forward(
    x: Array, target: Array, weight: Array | None, ignore_index: int, reduction: str
) -> dict[str, Close]:
    labels, weights, divisor = picked(x, target, weight, ignore_index, reduction)
    value = np.where(weights > 0, -weights * np.take_along_axis(x, labels, 1)[:, 0], 0)
    return {"out": reduced(Close(value, np.abs(value)), reduction, divisor)}


def backward(
    upstream: Array, x: Array, target: Array, weight: Array | None, ignore_index: int, reduction: str
) -> dict[str, Close]:
    labels, weights, divisor = picked(x, target, weight, ignore_index, reduction)
    value = np.zeros(x.shape)
    np.put_along_axis(value, labels, (-upstream * weights / divisor)[:, None], 1)
    # With every label ignored, the mean has no gradient to speak of.
    return {"x": Close(value, np.abs(value), target.size, leeway=0 if divisor else np.inf)}


def labels_shape(setup: Setup) -> Shape:
    return (setup.shape[0], *setup.shape[2:])


def ignored(setup: Setup) -> Attributes:
    """With the hint, some labels are one past the last class, as a padding token's is."""
    return {"ignore_index": setup.shape[1]} if "padded" in setup.hints else {}


IGNORING = {"ignore_index": 1, "reduction": "mean"}
NLL_LOSS = Op(
    "nll_loss",
    inputs=(
        Input("x"),
        Input(
            "target",
            labels_shape,
            dtype=INT64,
            below=lambda setup: setup.shape[1] + ("padded" in setup.hints),
        ),
        Input(
            "weight",
            lambda setup: setup.shape[1:2],
            fill=fills.between(0.25, 2),
            differentiable=False,
            optional=True,
        ),
    ),
    forward=forward,
    backward=backward,
    degree=1,
    shape=(33, 4),
    attributes={"ignore_index": -100, "reduction": "none"},
    main_variants=MEAN,
    variants={
        **REDUCTIONS,
        "images": change(shape=(2, 4, 3, 5)),
        "weighted": change(absent=frozenset()),
        "weighted-mean": change(attributes={"reduction": "mean"}, absent=frozenset()),
        "ignored-class": change(attributes={"ignore_index": 0}),
        # A kernel that clears an ignored label's place in a reduced output writes past its end. With a few
        # labels that stays in the allocation's slack. With many it is fatal here, and not in a later case.
        "mean-with-ignored-class": change(attributes=IGNORING, shape=(6, 2)),
        "mean-of-many-with-ignored-class": change(attributes=IGNORING, shape=(2**16, 2)),
        "ignored-label-past-the-classes": change(hints={"padded": True}),
        "weighted-mean-of-images-with-ignored-class": change(
            attributes=IGNORING, absent=frozenset(), shape=(2, 3, 1, 3)
        ),
    },
    derive=ignored,
    accepts=lambda setup: len(setup.shape) >= 2 and setup.shape[1] > 0,
    output=lambda setup: (
        labels_shape(setup) if setup.attributes["reduction"] == "none" else (),
        setup.dtype,
    ),
    absent=frozenset({"weight"}),
    bindings={
        "paddle": "F.nll_loss",
        "tinygrad": "x.nll_loss",
        "torch": "F.nll_loss(x, target, weight, ignore_index=ignore_index, reduction=reduction)",
    },
)
