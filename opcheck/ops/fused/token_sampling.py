"""Indices drawn from each row's weights: `multinomial`, and `top_p_sampling` from the likeliest alone."""

# mypy: disable-error-code="import-not-found"
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.draws import TAIL
from opcheck.ops.declare import Array, Input, Integers, OneOf, Op, Setup, Trait, change, fills
from opcheck.ops.reduction.ties import INDICES, runs

if TYPE_CHECKING:
    import jax
    import paddle
    import tinygrad
    import torch

    from opcheck.targets.tinygrad import supported_if

QUANTILES = np.arange(1, 16) / 16
# The error of a running sum of probabilities in 16 bits.
SLACK = 2.0**-6


def by_weight(weights: Array) -> tuple[Array, Array]:
    """Each row's order from its heaviest, and the sum of the shares before each index in that order."""
    order = np.argsort(-weights, 1, kind="stable")
    shares = np.take_along_axis(weights, order, 1) / weights.sum(1, keepdims=True)
    return order, np.take_along_axis(shares.cumsum(1) - shares, np.argsort(order, 1), 1)


def follows(draws: Array, weights: Array) -> bool:
    """Hoeffding's bound, on the number of draws among the indices that are likeliest up to each quantile."""
    likeliest = by_weight(weights)[1] < QUANTILES[:, None, None]
    due = (likeliest * weights / weights.sum(1, keepdims=True)).sum((1, 2)) * draws.shape[1]
    found = np.take_along_axis(likeliest, draws[None], 2).sum((1, 2))
    return bool((np.abs(found - due) <= math.sqrt((TAIL + math.log(len(QUANTILES))) * draws.size / 2)).all())


def drawn(allowed: Array, laws: list[Array], count: int, replacement: bool) -> dict[str, OneOf]:
    """`count` of each row's `allowed` indices, by the weights of one of `laws`."""
    # The example is itself drawn: an index wins a race that it runs at the speed of its weight.
    times = np.random.default_rng(0).exponential(size=(count if replacement else 1, *allowed.shape)) / laws[0]
    example = Integers(times.argmin(2).T if replacement else times[0].argsort(1)[:, :count], INDICES)

    def nearest(got: Array) -> Integers:
        got = got.clip(0, allowed.shape[1] - 1)
        is_right = np.take_along_axis(allowed, got, 1).all() and (replacement or runs(np.sort(got, 1)).all())
        independent = got if replacement else got[:, :1]
        return (
            Integers(got, INDICES)
            if is_right and any(follows(independent, each) for each in laws)
            else example
        )

    return {"out": OneOf(example, nearest, "Any draws are right that follow the weights, unlike these")}


def top_p_sampling(x: Array, top_p: float, seed: int) -> dict[str, OneOf]:
    before, shares = by_weight(x)[1], x / x.sum(1, keepdims=True)
    heavier = (shares[:, None] * (x[:, None] > x[..., None])).sum(2)
    # The index that crosses top_p keeps its whole share, or only the part below top_p.
    laws = [x * (before < top_p), np.clip(top_p - before, 0, shares)]
    return drawn((heavier < top_p + SLACK) & (x > 0), laws, 1, True)


def uneven(weights: Array) -> Array:
    """Weights of very different sizes. Every third is 0, from the second on."""
    return np.asarray(weights**3 * (np.arange(weights.shape[1]) % 3 != 1))


def normalized(weights: Array) -> Array:
    weights = uneven(weights.astype(np.float64))
    return np.asarray(weights / weights.sum(1, keepdims=True))


def is_drawable(setup: Setup) -> bool:
    if len(setup.shape) != 2 or not all(setup.shape):
        return False
    return bool(setup.attributes.get("replacement", True) or setup.shape[1] >= 2 * setup.attributes["count"])


def jax_multinomial(x: Any, count: int, replacement: bool, seed: int) -> Any:
    def choose(key: Any, weights: Any) -> Any:
        return jax.random.choice(key, len(weights), (count,), replacement, weights)

    return jax.vmap(choose)(jax.random.split(jax.random.key(seed), len(x)), x)


def paddle_multinomial(x: Any, count: int, replacement: bool, seed: int) -> Any:
    paddle.seed(seed)
    return paddle.multinomial(x, count, replacement)


def tinygrad_multinomial(x: Any, count: int, replacement: bool, seed: int) -> Any:
    supported_if(replacement, "most versions draw only once without replacement")
    tinygrad.Tensor.manual_seed(seed)
    return x.multinomial(count, replacement)


def torch_multinomial(x: Any, count: int, replacement: bool, seed: int) -> Any:
    torch.manual_seed(seed)
    return torch.multinomial(x, count, replacement)


MULTINOMIAL = Op(
    "multinomial",
    inputs=(Input("x", within=uneven),),
    forward=lambda x, count, replacement, seed: drawn(x > 0, [x], count, replacement),
    traits=Trait.NONE,
    shape=(16, 11),
    values=fills.between(0.25, 2),
    attributes={"count": 128, "replacement": True, "seed": 0},
    variants={
        "one-draw": change(shape=(2048, 5), attributes={"count": 1}),
        "no-replacement": change(shape=(1024, 11), attributes={"count": 4, "replacement": False}),
    },
    accepts=is_drawable,
    bindings={
        "jax": jax_multinomial,
        "paddle": paddle_multinomial,
        "tinygrad": tinygrad_multinomial,
        "torch": torch_multinomial,
    },
)
TOP_P_SAMPLING = Op(
    "top_p_sampling",
    inputs=(Input("x", within=normalized),),
    forward=top_p_sampling,
    traits=Trait.NONE,
    shape=(1024, 11),
    values=MULTINOMIAL.values,
    attributes={"top_p": 0.75, "seed": 0},
    variants={"greedy": change(attributes={"top_p": 2.0**-10})},
    main_variants={"whole-distribution": change(attributes={"top_p": 1.0})},
    accepts=lambda setup: is_drawable(setup) and setup.shape[1] <= 1025,
    bindings={
        "paddle": "paddle.tensor.top_p_sampling(x, paddle.full([len(x)], top_p, x.dtype), seed=seed)[1]",
    },
)
