"""The cross-entropy of the softmax of x's last axis with integer labels, as PyTorch defines it."""

import inspect
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.op import Change
from opcheck.gpu.cross_entropy import CrossEntropy
from opcheck.ops.declare import (
    BF16,
    F32,
    INT64,
    Array,
    Close,
    ElementType,
    Input,
    Op,
    Setup,
    Shape,
    Trait,
    change,
    fills,
)
from opcheck.ops.reduction.softmax import NEGLIGIBLE
from opcheck.ops.sizes import large, model

if TYPE_CHECKING:
    from opcheck.targets.paddle import F, supported_if  # type: ignore[attr-defined]

PADDING = -100


def labels_of(setup: Setup) -> fills.Fill:
    """About a quarter are the case's `ignore_index`, if it has one, and with the hint `ignored` all."""
    classes, ignored = fills.below(setup.shape[-1]), setup.attributes["ignore_index"]
    if ignored is None:
        return classes
    kinds = np.uint64(1 if "ignored" in setup.hints else 4)
    return lambda blank: np.where(blank.stream.bits(blank.count) % kinds, classes(blank), ignored)


class Prediction:
    """`targets` weigh the terms of each row's loss, and a mean is over the `weights` of the rows' labels."""

    def __init__(
        self, x: Array, labels: Array, weight: Array | None, ignore_index: int | None, label_smoothing: float
    ) -> None:
        classes = x.shape[-1]
        weight = np.ones(classes) if weight is None else weight
        kept = (labels != ignore_index)[..., None]
        chosen = kept & (np.arange(classes) == labels[..., None])
        self.weights = (chosen * weight).sum(-1)
        self.targets = ((1 - label_smoothing) * chosen + label_smoothing / classes * kept) * weight
        self.peak = x.max(-1, keepdims=True)
        spread = np.log(np.exp(x - self.peak).sum(-1, keepdims=True))
        self.surprise = self.peak - x + spread
        # Many kernels keep a row's log-sum-exp, and subtract each element from that.
        self.size = 1 + np.abs(x) + np.abs(self.peak + spread)

    def per_row(self, terms: Array) -> Array:
        return np.asarray(np.where(self.targets > 0, self.targets * terms, 0).sum(-1))


def forward(x: Array, reduction: str, **arguments: Any) -> dict[str, Close]:
    rows = Prediction(x, **arguments)
    value, scale = rows.per_row(rows.surprise), rows.per_row(rows.size)
    # An ignored row is skipped, or its loss is multiplied by 0.
    masked = value + 0 * rows.surprise.min(-1)
    if reduction == "none":
        return {"out": Close(value, scale, x.shape[-1], also=masked)}
    divisor = rows.weights.sum() if reduction == "mean" else np.float64(1)
    mean, size, other = (np.asarray(each.sum() / divisor) for each in (value, scale, masked))
    # The mean of no label is NaN, or by convention 0.
    return {"out": Close(mean, size, max(x.shape[-1], value.size), also=other if divisor else np.zeros(()))}


def backward(upstream: Array, x: Array, reduction: str, **arguments: Any) -> dict[str, Close]:
    rows = Prediction(x, **arguments)
    pull = (upstream / (rows.weights.sum() if reduction == "mean" else 1))[..., None]
    chances, mass = np.exp(-rows.surprise), rows.targets.sum(-1, keepdims=True)
    # The last two terms are those of softmax's own gradient.
    scale = rows.targets + mass * (np.nan_to_num(chances * rows.size) + NEGLIGIBLE + (x == rows.peak))
    terms = max(x.shape[-1], rows.weights.size if reduction == "mean" else 1)
    return {"x": Close(pull * (chances * mass - rows.targets), np.abs(pull) * scale, terms)}


def output(setup: Setup) -> tuple[Shape, ElementType]:
    return setup.shape[:-1] if setup.attributes["reduction"] == "none" else (), setup.dtype


def form(reduction: str = "none", *, weighted: bool = False, shape: Shape = (), **attributes: Any) -> Change:
    def apply(setup: Setup) -> Setup:
        absent = setup.absent - {"weight"} if weighted else setup.absent
        changed = {"reduction": reduction, **attributes}
        return change(attributes=changed, absent=absent, shape=shape or setup.shape)(setup)

    return apply


def paddle_cross_entropy(
    x: Any, labels: Any, weight: Any, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    plain = weight is None and ignore_index is None
    supported_if(
        plain or not label_smoothing, "smoothed labels are soft: none is ignored, and weights go by row"
    )
    supported_if(reduction != "mean" or (ignore_index or 0) >= 0, "a mean ignores no negative label")
    ignored = -100 if ignore_index is None else ignore_index
    return F.cross_entropy(x, labels, weight, ignored, reduction, False, -1, True, label_smoothing)


def tinygrad_cross_entropy(
    x: Any, labels: Any, weight: Any, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    supported_if(weight is None, "there are no class weights")
    if ignore_index is None and x.ndim == 2 and hasattr(x, "cross_entropy"):
        return x.cross_entropy(labels, reduction, label_smoothing)
    loss, options = (
        x.sparse_categorical_crossentropy,
        {"reduction": reduction, "label_smoothing": label_smoothing},
    )
    options = {name: each for name, each in options.items() if each not in ("mean", 0)}
    supported_if(options.keys() <= inspect.signature(loss).parameters.keys(), "this loss is a plain mean")
    return loss(labels, -1 if ignore_index is None else ignore_index, **options)


def torch_cross_entropy(
    x: Any, labels: Any, weight: Any, reduction: str, ignore_index: int | None, label_smoothing: float
) -> Any:
    ignored = -100 if ignore_index is None else ignore_index
    return F.cross_entropy(x.movedim(-1, 1), labels, weight, None, ignored, None, reduction, label_smoothing)


# Enough rows that some are ignored and some are not, whatever the seed.
BATCH = (48, 9)

CROSS_ENTROPY = Op(
    "cross_entropy",
    inputs=(
        Input("x"),
        Input("labels", lambda setup: setup.shape[:-1], dtype=INT64, draw=labels_of),
        Input("weight", lambda setup: setup.shape[-1:], fill=fills.probabilities, differentiable=False),
    ),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=1,
    attributes={"reduction": "none", "ignore_index": None, "label_smoothing": 0.0},
    variants={
        "sum-with-padding": form("sum", shape=BATCH, ignore_index=PADDING),
        "mean-with-padding": form("mean", shape=BATCH, ignore_index=PADDING),
        "mean-without-class-0": form("mean", shape=BATCH, ignore_index=0),
        "smoothed": form(label_smoothing=0.125),
        "smoothed-mean": form("mean", label_smoothing=0.125),
        "smoothed-with-padding": form("mean", shape=BATCH, ignore_index=PADDING, label_smoothing=0.125),
        "weighted-mean": form("mean", weighted=True),
        "weighted-and-smoothed": form(weighted=True, label_smoothing=0.125),
    },
    rare_variants={
        "mean": form("mean"),
        "sum": form("sum"),
        "weighted": form(weighted=True),
        "weighted-without-class-0": form("mean", weighted=True, shape=BATCH, ignore_index=0),
        "all-ignored": change(attributes={"reduction": "mean", "ignore_index": 0}, hints={"ignored": True}),
    },
    accepts=lambda setup: len(setup.shape) > 1 and setup.shape[-1] > 0,
    output=output,
    kernels=CrossEntropy(NEGLIGIBLE),
    large=(large("past-2e31", BF16, (2**31 // 128256 + 2, 128256), backward=True),),
    # The vocabularies of Llama 2, GPT-2, Llama 3 and Gemma. A mean cannot be judged in slabs of its rows.
    model=(
        model((1024, 32000)),
        model((1024, 32000), F32, "+weighted", form("sum", weighted=True, ignore_index=0)),
        model((515, 50257), suffix="+smoothed", variant=form(label_smoothing=0.125)),
        model((512, 128256), suffix="+sum-with-padding", variant=form("sum", ignore_index=PADDING)),
        model((256, 256000), suffix="+padding", variant=form(ignore_index=PADDING)),
    ),
    absent=frozenset({"weight"}),  # few frameworks take class weights
    bindings={
        "paddle": paddle_cross_entropy,
        "tinygrad": tinygrad_cross_entropy,
        "torch": torch_cross_entropy,
    },
)
