"""Which pull request each part keeps when a stack is published again, so reviews stay with their code."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Likeness:
    key: str
    paths: frozenset[str]


def match(old: Sequence[Likeness], new: Sequence[Likeness]) -> dict[int, int]:
    """From indices of `new` to those of `old`: by the same diff, then by shared files, then in order."""

    def distance(pair: tuple[int, int]) -> tuple[bool, float]:
        one, other = new[pair[0]], old[pair[1]]
        return one.key != other.key, -len(one.paths & other.paths) / (len(one.paths | other.paths) or 1)

    matched: dict[int, int] = {}
    for index, former in sorted(((n, o) for n in range(len(new)) for o in range(len(old))), key=distance):
        if index not in matched and former not in matched.values():
            matched[index] = former
    return matched
