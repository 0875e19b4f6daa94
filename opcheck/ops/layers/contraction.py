"""Sums of products, written as an einsum's equation, and their gradients."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opcheck.ops.declare import COMPLEX64, FLOATS, INTEGERS, Array, Close, ElementType, Exact

NUMBERS = (*FLOATS, *INTEGERS, COMPLEX64)


def summed(value: Array, scale: Array, terms: int, integers: tuple[ElementType, ...] = ()) -> Close | Exact:
    """A sum of integers is exact, and may have any of the types `integers`."""
    value = np.asarray(value)
    return (
        Exact(value, dtypes=integers) if value.dtype.kind == "i" else Close(value, np.asarray(scale), terms)
    )


@dataclass(frozen=True)
class Contraction:
    """`labels` has a letter for each axis of each operand, and `result` for each of the output's."""

    labels: Sequence[str]
    result: str
    operands: Sequence[Array]

    @classmethod
    def of(cls, equation: str, *operands: Array) -> "Contraction":
        """Spells out an ellipsis, and an output that is left implicit."""
        left, arrow, result = equation.replace(" ", "").partition("->")
        if not arrow:
            result = "..." + "".join(
                sorted(each for each in left if each.isalpha() and left.count(each) == 1)
            )
        spare = "".join(each for each in string.ascii_letters if each not in left)
        terms = left.split(",")
        hidden = [
            each.ndim - len(term.replace("...", "")) for term, each in zip(terms, operands, strict=True)
        ]
        labels = [term.replace("...", spare[:rank][::-1]) for term, rank in zip(terms, hidden, strict=True)]
        return cls(labels, result.replace("...", spare[: max(hidden)][::-1]), operands)

    def sizes(self) -> dict[str, int]:
        return dict(
            zip("".join(self.labels), (size for each in self.operands for size in each.shape), strict=True)
        )

    def sums(self) -> tuple[Array, Array, int]:
        """The value, S, and the length of each sum."""
        equation = f"{','.join(self.labels)}->{self.result}"
        terms = math.prod(size for label, size in self.sizes().items() if label not in self.result)
        return np.einsum(equation, *self.operands), np.einsum(equation, *map(np.abs, self.operands)), terms

    def gradients(self, upstream: Array) -> list[Close]:
        return [self._gradient(upstream, at) for at in range(len(self.operands))]

    def _gradient(self, upstream: Array, at: int) -> Close:
        own, distinct = self.labels[at], "".join(dict.fromkeys(self.labels[at]))
        # Ones in the operand's place keep the axes that it alone has.
        factors = [
            np.ones(each.shape) if place == at else each.conj() for place, each in enumerate(self.operands)
        ]
        total, size, terms = Contraction([*self.labels, self.result], distinct, [*factors, upstream]).sums()
        parts = (total, size)
        value, scale = (np.zeros(self.operands[at].shape, np.asarray(part).dtype) for part in parts)
        for whole, part in zip((value, scale), parts, strict=True):
            # A view, which for a repeated letter is the diagonal.
            np.einsum(f"{own}...->{distinct}...", whole[..., None])[..., 0] = part
        return Close(value, scale, terms)
