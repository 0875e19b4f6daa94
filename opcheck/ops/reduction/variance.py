"""`var` and `std`, which divide by the count less `correction`."""

import numpy as np

from opcheck.core.bound import factor
from opcheck.ops.declare import F32, Array, Close, Op, Trait, change
from opcheck.ops.reduction import axes
from opcheck.ops.reduction.rowwise import LONG_ROWS, Backward, Forward, reduction
from opcheck.ops.reduction.vector_norm import powers_are_normal


class Spread:
    def __init__(self, x: Array, correction: int) -> None:
        self.count = x.shape[1]
        self.divisor = np.float64(max(self.count - correction, 0))
        self.deviations = x - self._total(x) / self.count
        self.size = self._total(np.abs(x)) / self.count
        self.variance = self._total(self.deviations**2) / self.divisor

    @staticmethod
    def _total(terms: Array) -> Array:
        return np.asarray(terms.sum(1, keepdims=True))

    def var(self) -> Close:
        # The mean's error counts with each deviation, and squared, which is all that equal elements leave.
        errors = 2 * np.abs(self.deviations) + factor(self.count) * F32.eps * self.size
        return Close(
            self.variance, self.variance + self._total(errors) * self.size / self.divisor, self.count
        )

    def std(self) -> Close:
        value = np.sqrt(self.variance)
        return Close(value, value + self.size * np.sqrt(self.count / self.divisor), self.count)

    def var_gradient(self, upstream: Array) -> Close:
        share = 2 * upstream / self.divisor
        return Close(
            share * self.deviations, np.abs(share) * (np.abs(self.deviations) + self.size), self.count
        )

    def std_gradient(self, upstream: Array) -> Close:
        std = self.std()
        inner = self.var_gradient(upstream / (2 * std.value))
        return Close(inner.value, inner.scale + np.abs(inner.value) * std.scale / std.value, self.count)


def _entry(name: str, forward: Forward, backward: Backward) -> Op:
    return reduction(
        name,
        forward,
        backward,
        traits=LONG_ROWS | Trait.CENTRES,
        degree=2,
        lengths=range(2**24 + 1),
        accepts=powers_are_normal,
        attributes={"correction": 1},
        variants={"no-correction": change(attributes={"correction": 0})},
        main_variants=axes.COUNT_PAST_FLOAT16,
        bindings={
            "jax": f"jnp.{name}(x, axis, ddof=correction, keepdims=keepdim)",
            "paddle": f"supported_if(correction in (0, 1), 'it is unbiased or not') "
            f"and paddle.{name}(x, axis, bool(correction), keepdim)",
            "tinygrad": f"x.{name}",
            "torch": f"torch.{name}(x, axis, correction=correction, keepdim=keepdim)",
        },
    )


VAR = _entry(
    "var",
    lambda x, correction: Spread(x, correction).var(),
    lambda upstream, x, correction: Spread(x, correction).var_gradient(upstream),
)
STD = _entry(
    "std",
    lambda x, correction: Spread(x, correction).std(),
    lambda upstream, x, correction: Spread(x, correction).std_gradient(upstream),
)
