"""Pull requests that are built on one another."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MOST_IN_A_STACK = 100
# ghstack and spr make a branch for each pull request's base, which is no other's head.
_OWN_BASE = re.compile(r"gh/[^/]+/\d+/base|spr/[^/]+/[^/]+\.[^/]+|users/[^/]+/spr/[^/]+\.[^/]+")
_LISTS = re.compile(r"(?:^[*-] +(?:__->__ +)?#\d{1,9}\b.*(?:\n|\Z))+", re.MULTILINE | re.ASCII)
_LISTED = re.compile(r"^[*-] +(?:__->__ +)?#(\d+)", re.MULTILINE | re.ASCII)


class Proposal(NamedTuple):
    number: int
    head_branch: str
    """Empty for a fork's, on which no pull request can be based."""
    base_branch: str


def is_own_base(branch: str) -> bool:
    return _OWN_BASE.fullmatch(branch) is not None


def listed_stack(number: int, description: str) -> list[int]:
    """Bottom first, from the list that ghstack keeps in a description, top first and with an arrow."""
    for found in _LISTS.findall(description):
        numbers = list(dict.fromkeys(map(int, _LISTED.findall(found))))
        if "__->__" in found and number in numbers and len(numbers) <= MOST_IN_A_STACK:
            return numbers[::-1]
    return [number]


def chained_stack(own: Proposal, others: Iterable[Proposal]) -> list[int]:
    """Bottom first, where each is based on the branch of the one before. Of two on one, the older counts."""
    by_head: dict[str, Proposal] = {}
    by_base: dict[str, Proposal] = {}
    for each in sorted(others):
        by_head.setdefault(each.head_branch, each)
        by_base.setdefault(each.base_branch, each)
    chain = [own]
    while (below := by_head.get(chain[0].base_branch)) and below not in chain:
        chain.insert(0, below)
    while (above := by_base.get(chain[-1].head_branch)) and above not in chain:
        chain.append(above)
    return [each.number for each in chain]
