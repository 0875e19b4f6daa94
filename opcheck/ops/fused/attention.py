"""softmax(scale · query @ keyᵀ + mask) @ value. A case's shape is (batch, key heads, queries, keys)."""

# mypy: disable-error-code="import-not-found"
import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.op import Change
from opcheck.ops.declare import (
    BOOL,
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
from opcheck.ops.reduction.softmax import probabilities

if TYPE_CHECKING:
    import inspect

    import jax
    import paddle

    from opcheck.targets.paddle import newer, on_gpu, supported_if

DEPTH = 8
MOST_SCORES = 2**18


def flipped(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


class Attention:
    def __init__(
        self,
        query: Array,
        key: Array,
        value: Array,
        attn_mask: Array | None,
        is_causal: bool,
        scale: float | None,
    ) -> None:
        self.group = query.shape[1] // key.shape[1]
        self.query, self.key, self.value = query, key.repeat(self.group, 1), value.repeat(self.group, 1)
        self.scale = query.shape[-1] ** -0.5 if scale is None else scale
        scores = self.scale * query @ flipped(self.key)
        size = self.scale * np.abs(query) @ flipped(np.abs(self.key))
        mask: Array = np.zeros(()) if attn_mask is None else attn_mask
        if is_causal:
            mask = np.tri(query.shape[2], key.shape[2]) > 0
        mask = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
        hidden = np.broadcast_to(np.isneginf(mask), scores.shape)
        scores, size = np.where(hidden, -np.inf, scores + mask), np.where(hidden, 0, size + np.abs(mask))
        found = probabilities(scores, -1)
        self.weights, self.terms = found.value, max(scores.shape[-2] * self.group, scores.shape[-1])
        # An error in a score is a relative error in its weight, and in the sum that divides all the others.
        self.sizes = found.scale + self.weights * (size + self.total(self.weights * size))
        self.is_maximum = scores == scores.max(-1, keepdims=True, initial=-np.inf)
        # A mask may be added or selected, and a row with no finite score may come out as NaN or as 0.
        is_infinite = np.isinf(query).any(-1, keepdims=True)
        self.is_free = is_infinite & (
            hidden.any(-1, keepdims=True) | np.isneginf(scores).all(-1, keepdims=True)
        )

    @staticmethod
    def total(terms: Array) -> Array:
        return np.asarray(terms.sum(-1, keepdims=True))

    def output(self) -> Close:
        value, scale = self.weights @ self.value, self.sizes @ np.abs(self.value)
        return Close(value, scale, self.terms, leeway=np.where(self.is_free, np.inf, 0))

    def gradients(self, upstream: Array) -> dict[str, Close]:
        pull, force = upstream @ flipped(self.value), np.abs(upstream) @ flipped(np.abs(self.value))
        total = self.total(force * self.sizes)
        scores = self.scale * self.weights * (pull - self.total(pull * self.weights))
        sizes = self.scale * (
            self.sizes * (force + self.total(force * self.weights)) + (self.weights + self.is_maximum) * total
        )
        return {
            "query": Close(scores @ self.key, sizes @ np.abs(self.key), self.terms),
            "key": self.shared(flipped(scores) @ self.query, flipped(sizes) @ np.abs(self.query)),
            "value": self.shared(flipped(self.weights) @ upstream, flipped(self.sizes) @ np.abs(upstream)),
        }

    def shared(self, value: Array, scale: Array) -> Close:
        """Summed over the query heads of each group."""
        batch, heads, *rest = value.shape
        grouped = (batch, heads // self.group, self.group, *rest)
        return Close(value.reshape(grouped).sum(2), scale.reshape(grouped).sum(2), self.terms)


def query_shape(setup: Setup) -> Shape:
    batch, heads, queries, _ = setup.shape
    return (batch, heads * setup.hints.get("group", 1), queries, setup.hints.get("depth", DEPTH))


def key_shape(setup: Setup) -> Shape:
    return (*setup.shape[:2], setup.shape[3], query_shape(setup)[3])


def value_shape(setup: Setup) -> Shape:
    return (*key_shape(setup)[:3], output_shape(setup)[3])


def output_shape(setup: Setup) -> Shape:
    *rest, depth = query_shape(setup)
    return (*rest, setup.hints.get("value_depth", depth))


def mask_shape(setup: Setup) -> Shape:
    batch, heads, queries, _ = query_shape(setup)
    leading = {"shared": (1, 1, queries), "padding": (batch, 1, 1), "whole": (batch, heads, queries)}
    return (*leading[setup.hints["mask"]], setup.shape[3])


def leaving_a_key(mask: Array) -> Array:
    """Frameworks differ on a query that sees no key."""
    if mask.dtype == bool:
        mask[..., -1:] = True
    return mask


def accepts(setup: Setup) -> bool:
    if len(setup.shape) != 4 or setup.parameter_dtype or math.prod(setup.shape) > MOST_SCORES:
        return False
    # Backward, a kernel finds the weights again, and a huge score's rounding error alone overflows them.
    is_unbounded = setup.backward and (setup.values is fills.huge or setup.weights is fills.nans)
    return bool(setup.shape[1] and setup.shape[3]) and not is_unbounded


def causal(queries: int, keys: int) -> Change:
    """The first query sees the first key alone."""
    hiding = change(attributes={"is_causal": True})
    return lambda setup: replace(hiding(setup), shape=(*setup.shape[:2], queries, keys))


def masked(span: str, dtype: ElementType | None = None, **hints: int) -> Change:
    """A mask of floats is added, and one of booleans is true where a key is seen."""
    return change(
        absent=frozenset(), types={"attn_mask": dtype} if dtype else {}, hints={"mask": span, **hints}
    )


def jax_attention(query: Any, key: Any, value: Any, attn_mask: Any, is_causal: bool, scale: Any) -> Any:
    supported_if(key.shape == value.shape, "the value has the shape of the key")
    masks = (None, attn_mask) if attn_mask is not None and attn_mask.dtype == bool else (attn_mask, None)
    inputs = (each.swapaxes(1, 2) for each in (query, key, value))
    return jax.nn.dot_product_attention(*inputs, *masks, scale=scale, is_causal=is_causal).swapaxes(1, 2)


def paddle_attention(query: Any, key: Any, value: Any, attn_mask: Any, is_causal: bool, scale: Any) -> Any:
    attend, order = paddle.nn.functional.scaled_dot_product_attention, [0, 2, 1, 3]
    is_plain = query.shape[1] == key.shape[1] and (attn_mask is None or attn_mask.dtype == query.dtype)
    # Boolean masks came along with grouped heads.
    options = newer(attend, scale is not None, scale=scale) | newer(attend, not is_plain, enable_gqa=True)
    is_square = query.shape[2] == key.shape[2]
    supported_if(is_square or not (is_causal and on_gpu()), "flash attention aligns the last query and key")
    inputs = (each.transpose(order) for each in (query, key, value))
    return attend(*inputs, attn_mask, 0.0, is_causal, **options).transpose(order)


def tinygrad_attention(query: Any, key: Any, value: Any, attn_mask: Any, is_causal: bool, scale: Any) -> Any:
    attend, grouped = query.scaled_dot_product_attention, [True] * (query.shape[1] != key.shape[1])
    supported_if(scale is None, "it takes no scale")
    supported_if(not grouped or "enable_gqa" in inspect.signature(attend).parameters, "no grouped heads yet")
    return attend(key, value, attn_mask, 0.0, is_causal, *grouped)


SCALED_DOT_PRODUCT_ATTENTION = Op(
    "scaled_dot_product_attention",
    inputs=(
        Input("query", query_shape),
        # These keep ordinary values. A NaN among them would spoil every row, and hide what the queries hold.
        Input("key", key_shape, parameter=True),
        Input("value", value_shape, parameter=True),
        Input("attn_mask", mask_shape, fill=fills.ordinary, differentiable=False, within=leaving_a_key),
    ),
    forward=lambda **arguments: {"out": Attention(**arguments).output()},
    backward=lambda upstream, **arguments: Attention(**arguments).gradients(upstream),
    traits=Trait.READS_VALUES | Trait.REDUCES | Trait.AUTOCASTS,
    degree=2,
    shape=(2, 2, 5, 19),
    attributes={"is_causal": False, "scale": None},
    main_variants={"causal": causal(19, 19)},
    variants={
        "causal-more-keys": causal(3, 7),
        "boolean-mask": masked("whole", BOOL),
        "additive-mask": masked("shared"),
        "grouped-heads": change(hints={"group": 3}),
        "scale": change(attributes={"scale": 0.625}),
        "nan-key-and-value": change(weights=fills.nans),
    },
    rare_variants={
        "causal-more-queries": causal(7, 3),
        "causal-several-blocks": causal(130, 130),
        "padding-mask": masked("padding", BOOL),
        "grouped-heads-masked": masked("whole", group=3),
        "other-value-depth": change(hints={"value_depth": 5}),
        **{f"depth-{depth}": change(hints={"depth": depth}) for depth in (1, 33, 64)},
    },
    arrange=lambda rows, width: (1, 1, rows, width),
    accepts=accepts,
    output=lambda setup: (output_shape(setup), setup.dtype),
    absent=frozenset({"attn_mask"}),  # kernels take another path with a mask
    bindings={
        "jax": jax_attention,
        "paddle": paddle_attention,
        "tinygrad": tinygrad_attention,
        "torch": """F.scaled_dot_product_attention(
            query, key, value, attn_mask, 0.0, is_causal,
            scale=scale, enable_gqa=query.shape[1] != key.shape[1]
        )""",
    },
)
