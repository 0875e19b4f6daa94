"""`dropout`, alone and with a sum. In training each element is dropped, or else scaled by 1 / (1 − p)."""

# mypy: disable-error-code="import-not-found"
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.draws import TAIL
from opcheck.ops.declare import Array, Close, Exact, Input, OneOf, Op, change, fills

if TYPE_CHECKING:
    import jax
    import paddle
    import tinygrad
    import torch

    from opcheck.targets.tinygrad import in_training, supported_if

# With fewer of its bits, a sum in 16 bits would not tell whether a term was kept.
TELLING = 2.0**-5


def dropped(x: Array, y: Array | float, p: float, training: bool) -> Close | OneOf:
    """y + dropout(x)."""
    if not training or not p:
        return Close(np.asarray(x + y), np.abs(x) + np.abs(y))
    scaled = x / (1 - p) if p < 1 else np.zeros(x.shape)
    telling = np.isfinite(scaled + y) & (np.abs(scaled) > np.maximum(TELLING * np.abs(y), 2.0**-10))
    # Hoeffding's bound.
    limit = math.sqrt(TAIL * np.count_nonzero(telling) / 2)

    def keeping(kept: Array) -> Close:
        term = np.where(kept, scaled, 0)
        # Where the mask is a factor, an infinity that is dropped leaves NaN.
        return Close(term + y, np.abs(term) + np.abs(y), also=np.where(kept, scaled, 0 * x) + y)

    def nearest(got: Array) -> Close:
        kept = np.where(np.isfinite(scaled), np.abs(got - y - scaled) < np.abs(got - y), np.isinf(got))
        return keeping(kept) if abs((kept - (1 - p))[telling].sum()) <= limit else example

    example = keeping(np.diff(np.floor(np.arange(x.size + 1) * p)).reshape(x.shape) == 0)
    return OneOf(example, nearest, f"About {p:.0%} are dropped, whichever they are, and the rest are scaled")


def backward(upstream: Array, p: float, training: bool, **_: Any) -> dict[str, Close | Exact | OneOf]:
    return {"x": dropped(upstream, 0.0, p, training), "y": Exact(upstream)}


def jax_dropout(x: Any, p: float, training: bool, seed: int) -> Any:
    from jax.example_libraries import stax

    supported_if(p < 1, "Dropout divides by the share that it keeps")
    return stax.Dropout(1 - p, "train" if training else "test")[1]((), x, rng=jax.random.key(seed))


def paddle_dropout(x: Any, p: float, training: bool, seed: int) -> Any:
    paddle.seed(seed)
    return paddle.nn.functional.dropout(x, p, None, training)


def paddle_dropout_add(x: Any, y: Any, p: float, training: bool, seed: int) -> Any:
    paddle.seed(seed)
    return paddle.incubate.nn.functional.fused_dropout_add(x, y, p, training)


def tinygrad_dropout(x: Any, p: float, training: bool, seed: int) -> Any:
    tinygrad.Tensor.manual_seed(seed)
    with in_training(training):
        return x.dropout(p)


def torch_dropout(x: Any, p: float, training: bool, seed: int) -> Any:
    torch.manual_seed(seed)
    return torch.nn.functional.dropout(x, p, training)


DROPOUT = Op(
    "dropout",
    inputs=(Input("x"),),
    forward=lambda x, p, training, seed: {"out": dropped(x, 0.0, p, training)},
    backward=backward,
    degree=1,
    shape=(16, 129),
    # Kernels round 1 / (1 − p) to 16 bits. This one rounds up, and so does not look like truncation.
    attributes={"p": 5 / 32, "training": True, "seed": 0},
    variants={
        "inference": change(attributes={"training": False}),
        "p-0": change(attributes={"p": 0.0}),
        "p-1": change(attributes={"p": 1.0}),
        "p-0.875": change(attributes={"p": 0.875}),
        "many-elements": change(shape=(64, 1024)),
    },
    bindings={
        "jax": jax_dropout,
        "paddle": paddle_dropout,
        "tinygrad": tinygrad_dropout,
        "torch": torch_dropout,
    },
)
FUSED_DROPOUT_ADD = replace(
    DROPOUT,
    name="fused_dropout_add",
    inputs=(Input("x"), Input("y", fill=fills.ordinary)),
    forward=lambda x, y, p, training, seed: {"out": dropped(x, y, p, training)},
    bindings={"paddle": paddle_dropout_add},
)
