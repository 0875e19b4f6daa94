"""`batch_norm` and `instance_norm`, which in training move their running statistics by `momentum`."""

# mypy: disable-error-code="import-not-found"
import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.declare import Array, Close, Input, Op, Setup, change, fills, without
from opcheck.ops.norms import group_norm
from opcheck.ops.norms.layer_norm import NORM
from opcheck.ops.norms.normalization import EPS, Normalized, reshaped

if TYPE_CHECKING:
    import paddle
    import tinygrad

    from opcheck.targets.jax import standardized
    from opcheck.targets.tinygrad import apply_layer, in_training, supported_if, writable

RUNNING = ("running_mean", "running_var")


class Channels:
    """`x` as (batch, channel, position), normalized over its positions, and with `pooled` its batch too."""

    def __init__(
        self,
        x: Array,
        running_mean: Array | None,
        running_var: Array | None,
        weight: Array | None,
        bias: Array | None,
        training: bool,
        momentum: float,
        eps: float,
        channels_last: bool,
        pooled: bool,
    ) -> None:
        # Pooled, the batch is moved among the positions of a single sample.
        self.given = (0, x.ndim - 1 if channels_last else 1)
        self.moved = (1, 0) if pooled else (0, 1)
        self.shape = np.moveaxis(x, self.given, self.moved).shape
        samples, *rest = (1, *self.shape) if pooled else self.shape
        self.flat = (samples, rest[0], math.prod(rest[1:]))
        self.x, self.momentum, self.eps = self.rows(x), momentum, eps
        self.mean, self.variance, self.weight, self.bias = (
            None if each is None else each[:, None] for each in (running_mean, running_var, weight, bias)
        )
        self.normalized = Normalized(self.x, 2, eps, centre=True) if training else None

    def rows(self, array: Array) -> Array:
        return np.moveaxis(array, self.given, self.moved).reshape(self.flat)

    def restore(self, expected: Close) -> Close:
        value, scale = (
            np.moveaxis(each.reshape(self.shape), self.moved, self.given)
            for each in (expected.value, expected.scale)
        )
        return replace(expected, value=value, scale=scale)

    def by_running(self) -> tuple[Array, Array, Array]:
        """x̂, its S, and the factor by which the output follows `x`."""
        assert self.mean is not None, "inference needs the running statistics"
        assert self.variance is not None
        rstd = 1 / np.sqrt(self.variance + self.eps)
        gain = rstd if self.weight is None else rstd * self.weight
        return (self.x - self.mean) * rstd, (np.abs(self.x) + np.abs(self.mean)) * rstd, gain

    def outputs(self) -> dict[str, Close]:
        if self.normalized:
            out = self.normalized.output(self.weight, self.bias)
            return {"out": self.restore(out), **self.running(self.normalized)}
        unit, size, _ = self.by_running()
        weight, bias = 1.0 if self.weight is None else self.weight, 0.0 if self.bias is None else self.bias
        return {"out": self.restore(Close(unit * weight + bias, size * np.abs(weight) + np.abs(bias)))}

    def running(self, normalized: Normalized) -> dict[str, Close]:
        """An adapter returns the variance under the name of its framework's convention."""
        if self.mean is None or self.variance is None:
            return {}
        found, count = normalized.statistics(), normalized.width

        def moved(old: Array, new: Close, factor: float = 1.0) -> Close:
            value, scale = (each.reshape(self.flat[:2]).mean(0) * factor for each in (new.value, new.scale))
            kept = (1 - self.momentum) * old.ravel()
            return Close(kept + self.momentum * value, np.abs(kept) + self.momentum * scale, count, True)

        return {
            "running_mean": moved(self.mean, found["mean"]),
            "running_var": moved(self.variance, found["variance"], count / (count - 1)),
            "biased_running_var": moved(self.variance, found["variance"]),
        }

    def gradients(self, upstream: Array) -> dict[str, Close]:
        pull = self.rows(upstream)
        if self.normalized:
            gradients = self.normalized.gradients(pull, self.weight, self.bias)
        else:
            (unit, size, gain), column = self.by_running(), (self.flat[1], 1)
            gradients = {
                "x": Close(pull * gain, np.abs(pull * gain)),
                "weight": unbroadcast(pull * unit, np.abs(pull) * size, column),
                "bias": unbroadcast(pull, np.abs(pull), column),
            }
        return {
            name: self.restore(each) if name == "x" else reshaped(each, self.flat[1:2])
            for name, each in gradients.items()
        }


def accepts(setup: Setup, pooled: bool) -> bool:
    if len(setup.shape) < (2 if pooled else 3) or not (channels := group_norm.channels(setup)[0]):
        return False
    if not setup.attributes["training"]:
        return setup.absent.isdisjoint(RUNNING)
    # The unbiased variance needs two elements.
    return math.prod(setup.shape) >= 2 * channels * (1 if pooled else max(setup.shape[0], 1))


def jax_batch_norm(x: Any, weight: Any, bias: Any, eps: float, channels_last: bool, **rest: Any) -> Any:
    last = x if channels_last else x.swapaxes(1, -1)
    running = {} if rest["training"] else {"mean": rest["running_mean"], "variance": rest["running_var"]}
    out = standardized(last, tuple(range(x.ndim - 1)), eps, weight, bias, **running)
    return out if channels_last else out.swapaxes(1, -1)


def jax_instance_norm(x: Any, weight: Any, bias: Any, eps: float, channels_last: bool, **rest: Any) -> Any:
    supported_if(rest["training"], "standardize keeps no statistics")
    return standardized(x, tuple(axis - channels_last for axis in range(2, x.ndim)), eps, weight, bias)


def paddle_batch_norm(
    x: Any, running_mean: Any, running_var: Any, weight: Any, bias: Any, **rest: Any
) -> Any:
    supported_if(running_mean is not None, "batch_norm needs its running statistics")
    mean, variance = running_mean.clone(), running_var.clone()
    # Paddle's momentum is the share that is kept, and its running variance is not corrected.
    options = (
        rest["training"],
        1 - rest["momentum"],
        rest["eps"],
        "NHWC" if rest["channels_last"] else "NCHW",
    )
    out = paddle.nn.functional.batch_norm(x, mean, variance, weight, bias, *options)
    return {"out": out, "running_mean": mean, "biased_running_var": variance}


def paddle_instance_norm(x: Any, weight: Any, bias: Any, eps: float, **rest: Any) -> Any:
    supported_if(rest["training"], "instance_norm's running statistics are obsolete")
    supported_if(not rest["channels_last"], "instance_norm takes channels first")
    return paddle.nn.functional.instance_norm(x, None, None, weight, bias, eps=eps)


def tinygrad_batch_norm(
    x: Any, running_mean: Any, running_var: Any, weight: Any, bias: Any, **rest: Any
) -> Any:
    supported_if(not rest["channels_last"], "BatchNorm takes channels first")
    supported_if(x.ndim == 4 or hasattr(tinygrad.nn, "BatchNorm"), "BatchNorm2d takes images")
    is_tracked = running_mean is not None
    layer = tinygrad.nn.BatchNorm2d(x.shape[1], rest["eps"], True, is_tracked, rest["momentum"])
    running = {"running_mean": running_mean, "running_var": running_var} if is_tracked else {}
    vars(layer).update({name: writable(each) for name, each in running.items()}, weight=weight, bias=bias)
    with in_training(rest["training"]):
        out = layer(x)
    return {"out": out, **{name: getattr(layer, name) for name in running}}


def tinygrad_instance_norm(x: Any, weight: Any, bias: Any, eps: float, **rest: Any) -> Any:
    supported_if(rest["training"], "InstanceNorm keeps no statistics")
    supported_if(not rest["channels_last"], "InstanceNorm takes channels first")
    return apply_layer(tinygrad.nn.InstanceNorm(x.shape[1], eps), x, weight=weight, bias=bias)


TORCH = """
    {{
        "running_mean": (mean := None if running_mean is None else running_mean.clone()),
        "running_var": (variance := None if running_var is None else running_var.clone()),
    }} | {{
        "out": F.{}(
            x.movedim(-1 if channels_last else 1, 1), mean, variance, weight, bias, training, momentum, eps
        ).movedim(1, -1 if channels_last else 1)
    }}
"""


def _norm(name: str, pooled: bool, **bindings: Any) -> Op:
    statistic = partial(Input, shape=group_norm.channels, parameter=True, differentiable=False)
    inference = change(attributes={"training": False})
    return Op(
        name,
        inputs=(
            Input("x"),
            statistic("running_mean", fill=fills.ordinary),
            statistic("running_var", fill=fills.between(0.25, 2)),
            Input("weight", group_norm.channels, parameter=True, optional=True),
            Input("bias", group_norm.channels, parameter=True, optional=True),
        ),
        forward=lambda **arguments: Channels(**arguments, pooled=pooled).outputs(),
        backward=lambda upstream, **arguments: Channels(**arguments, pooled=pooled).gradients(upstream),
        traits=NORM,
        degree=2,
        shape=(2, 3, 3, 5),
        attributes={"training": True, "momentum": 0.125, "eps": EPS, "channels_last": False},
        variants={
            "inference": inference,
            "channels-last": group_norm.image(),
            "untracked": without(*RUNNING),
            **({"features": change(shape=(9, 17))} if pooled else {}),
        },
        rare_variants={
            "inference-channels-last": lambda setup: inference(group_norm.image()(setup)),
            "no-momentum": change(attributes={"momentum": 0.0}),
            "full-momentum": change(attributes={"momentum": 1.0}),
        },
        arrange=lambda rows, width: (rows, 2, 1, width),
        accepts=partial(accepts, pooled=pooled),
        bindings={**bindings, "torch": TORCH.format(name)},
    )


BATCH_NORM = _norm(
    "batch_norm", True, jax=jax_batch_norm, paddle=paddle_batch_norm, tinygrad=tinygrad_batch_norm
)
INSTANCE_NORM = _norm(
    "instance_norm",
    False,
    jax=jax_instance_norm,
    paddle=paddle_instance_norm,
    tinygrad=tinygrad_instance_norm,
)
