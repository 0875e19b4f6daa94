"""The shapes that a seed stands for. Stored ids rest on this: a change to the draws needs a new VERSION."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import TypeVar

from opcheck.core.dtypes import Shape
from opcheck.core.op import Op

VERSION = 1
TRIES = 24
MOST_ELEMENTS = 2**17
LONGEST_AXIS = 2**13

Option = TypeVar("Option")


def shapes_of(op: Op, seed: int) -> Iterator[Shape]:
    """Candidates for the first input, of which the op may accept few."""
    dice = _Dice(f"{op.name}:{seed}")
    for _ in range(TRIES):
        match dice.pick(("rows", "rows", "own", "own", "any")):
            case "rows":
                shape = op.arrange(dice.size(64), dice.size(4096))
            case "own":
                # A multiple stays divisible by the op's groups and heads.
                shape = tuple(
                    dice.pick((size, size * dice.pick(range(2, 6)), dice.size(256))) for size in op.shape
                )
            case _:
                rank = dice.pick((1, 2, 3, 3, 4, 4, 5))
                shape = tuple(dice.size(256 if rank < 4 else 16) for _ in range(rank))
        if is_small(shape):
            yield shape


def is_small(shape: Shape) -> bool:
    return math.prod(filter(None, shape)) <= MOST_ELEMENTS and max(shape, default=0) <= LONGEST_AXIS


class _Dice:
    def __init__(self, name: str) -> None:
        self.random, self.last = Random(name), 1

    def pick(self, options: Sequence[Option]) -> Option:
        # Python promises the same sequence in every version for random() alone.
        return options[int(self.random.random() * len(options))]

    def size(self, scale: int) -> int:
        """Up to about `scale`: small, any, near a power of two or a whole number of vectors, or the last."""
        vector = self.pick([2**power for power in range(2, scale.bit_length())])
        near = self.pick((-2, -1, -1, 0, 0, 1, 1, 2, 3))
        small, anything = self.pick(range(1, 10)), self.pick(range(1, vector + 1))
        vectors = vector * self.pick(range(1, min(scale // vector, 12) + 1))
        sizes = [small] * 20 + [anything] * 12 + [vector + near] * 8 + [vectors + near] * 12
        self.last = self.pick([*sizes, *[min(self.last, scale)] * 5, 0])
        return self.last
