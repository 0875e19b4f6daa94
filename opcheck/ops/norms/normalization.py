"""The mathematics that all norms share."""

import math
from dataclasses import replace

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import F32, F64, Array, Shape
from opcheck.core.op import Setup
from opcheck.ops.broadcast import unbroadcast

# Near the usual 1e-5, and exact in float32, the type in which many kernels receive it.
EPS = 2.0**-17


class Normalized:
    """`x` normalized over its axes from `axis` on. `size` is S of `x`, if it was itself computed."""

    def __init__(self, x: Array, axis: int, eps: float, *, centre: bool, size: Array | None = None) -> None:
        self.axes = tuple(range(axis % x.ndim, x.ndim))
        self.width = math.prod(x.shape[axis:])
        self.centre, self.is_given = centre, size is None
        self.magnitude = self.average(np.abs(x) if size is None else size)
        self.mean = self.average(x) if centre else np.zeros(self.magnitude.shape)
        deviation = x - self.mean
        self.variance = self.average(deviation**2)
        self.rstd = 1 / np.sqrt(self.variance + eps)
        self.unit = deviation * self.rstd
        # An error in the mean is relative to the data, not to its spread.
        self.size = np.abs(self.unit) + (self.magnitude * self.rstd if centre else 0)
        if size is not None:
            self.size += size * self.rstd

    def average(self, terms: Array) -> Array:
        return np.asarray(terms.sum(self.axes, keepdims=True) / np.float64(self.width))

    def output(self, weight: Array | None, bias: Array | None) -> Close:
        gain = 1.0 if weight is None else weight
        shift = 0.0 if bias is None else bias
        # One element is its own mean in any arithmetic, so nothing may be left of it, however large it is.
        size = np.abs(self.unit) if self.width == 1 and self.is_given else self.size
        return Close(self.unit * gain + shift, size * np.abs(gain) + np.abs(shift), self.width)

    def statistics(self) -> dict[str, Close]:
        """What a kernel saves for its backward pass, one value a row. 16 bits are too few for these."""
        if not self.width:
            return {}
        spread = self.average(np.abs(self.unit) * self.size)
        saved = {
            "rstd": (self.rstd, self.rstd * (1 + spread)),
            "variance": (self.variance, 2 * spread / self.rstd**2),
            **({"mean": (self.mean, self.magnitude)} if self.centre else {}),
        }
        return {
            name: Close(value.ravel(), scale.ravel(), self.width, optional=True, dtypes=(F32, F64))
            for name, (value, scale) in saved.items()
        }

    def gradients(self, upstream: Array, weight: Array | None, bias: Array | None) -> dict[str, Close]:
        pull = upstream if weight is None else upstream * weight
        force, unit = np.abs(pull), np.abs(self.unit)
        value = pull - self.unit * self.average(pull * self.unit)
        scale = force + self.size * self.average(force * unit) + unit * self.average(force * self.size)
        if self.centre:
            value, scale = value - self.average(pull), scale + self.average(force)
        gradients = {"x": Close(value * self.rstd, scale * self.rstd, self.width)}
        if weight is not None:
            terms = upstream * self.unit
            gradients["weight"] = unbroadcast(terms, np.abs(upstream) * self.size, weight.shape, self.width)
        if bias is not None:
            gradients["bias"] = unbroadcast(upstream, np.abs(upstream), bias.shape)
        return gradients


def reshaped(expected: Close, shape: Shape) -> Close:
    return replace(expected, value=expected.value.reshape(shape), scale=expected.scale.reshape(shape))


def normalized_shape(setup: Setup) -> Shape:
    return setup.shape[setup.attributes["axis"] :]


def has_normalized_axes(setup: Setup) -> bool:
    return bool(len(setup.shape) >= -setup.attributes["axis"])
