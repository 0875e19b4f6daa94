"""Sorting ops into their families, for whatever shows hundreds of them."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

FEW_OPS = 40
"""Up to this many fit on a screen, and need no folding."""


def by_family(items: Iterable[T], op_of: Callable[[T], str] = str) -> dict[str, list[T]]:
    """By title, in the suite's order, without the families that have none."""
    from opcheck.ops.families import FAMILIES  # loads NumPy, which most commands never need

    groups: dict[str, list[T]] = {title: [] for title in FAMILIES.values()}
    for item in items:
        groups.setdefault(_family_of(op_of(item)), []).append(item)
    return {title: own for title, own in groups.items() if own}


@lru_cache(maxsize=4096)
def _family_of(op: str) -> str:
    from opcheck.ops.families import family_of

    return family_of(op)
