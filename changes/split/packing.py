"""Putting pieces into parts under the limits, and the parts in order."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from changes.split.affinity import Ties
from changes.split.graph import Graph
from changes.split.needs import Need
from changes.split.pieces import Piece, fit
from changes.split.stack import Kind, Limits
from opcheck.naming import is_test

Batch = list[Piece]
_SWEEP = 2
"""From this many parts' worth of files on, one edit made in all of them is easier to check in one place."""
_FEW_FILES = 10
_WEAK_TIE = 0.4
_MOST_STRAY_FILES = 2
_SMALL_SHARE = 0.25
"""Of the limit. Weak ties gather odds and ends, and never fill up a part that has a subject of its own."""


def comfortable(limits: Limits) -> Limits:
    """A topic that must be cut anyway reads better in small parts than in one full part and a remainder."""
    return replace(limits, files=min(limits.files, max(_FEW_FILES, limits.files // 2) + 1))


def batches(alike: Sequence[Piece], limits: Limits) -> Iterator[Batch]:
    """Quick pieces of one kind, which need no more care than to be cut in even runs."""
    sweeping = alike[0].kind in (Kind.REPEATED, Kind.RENAME) and len(alike) >= _SWEEP * limits.files
    most = len(alike) if sweeping else math.ceil(len(alike) / math.ceil(len(alike) / (limits.files - 1)))
    batch: Batch = []
    size = 0
    for piece in sorted(alike, key=lambda piece: is_test(piece.path)):
        # A sweep replaces lines, so only what it adds beyond that counts.
        own = piece.added - piece.deleted if sweeping else piece.added
        if batch and (len(batch) == most or max(size, size + own) >= limits.added_lines):
            yield batch
            batch, size = [], 0
        batch.append(piece)
        size += own
    yield batch


def pack(start: Sequence[Batch], needs: Sequence[Need], ties: Ties, limits: Limits) -> list[Batch]:
    """Merges batches of code, the closest first, for as long as they fit and can still be put in order."""
    home = {piece: node for node, batch in enumerate(start) for piece in batch}
    packing = _Packing(start, limits)
    for need in needs:
        packing.graph.add(home[need.first], home[need.then])
    for (one, another), weight in ties.items():
        packing.tie(home[one], home[another], weight)

    queue = sorted(offer for node in packing.parts for offer in packing.offers(node))
    while queue:
        if (merged := packing.merge(heapq.heappop(queue))) is not None:
            for offer in packing.offers(merged):
                heapq.heappush(queue, offer)
    order = packing.graph.in_order(_ranks(packing.parts, home))
    return [sorted(packing.parts[node], key=home.__getitem__) for node in order]


class _Offer(NamedTuple):
    distance: float
    """The strength of the tie, negated: a heap gives the least first."""
    one: int
    another: int


class _Packing:
    """Parts by number. A merged part gets a new one, which voids the offers for what it was made of."""

    def __init__(self, start: Sequence[Batch], limits: Limits) -> None:
        self.parts = dict(enumerate(start))
        self.graph = Graph(len(start))
        self._limits = limits
        self._uncut = _topics_that_fit((piece for batch in start for piece in batch), limits)
        self._ties: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._gathered: set[int] = set()
        self._numbers = count(len(start))

    def tie(self, one: int, another: int, weight: float) -> None:
        self._ties[one][another] += weight
        self._ties[another][one] += weight

    def offers(self, node: int) -> Iterator[_Offer]:
        for other, weight in self._ties[node].items():
            if other < node and other in self.parts:
                yield _Offer(-weight / math.sqrt(len(self.parts[node]) * len(self.parts[other])), other, node)

    def merge(self, offer: _Offer) -> int | None:
        pair = {offer.one, offer.another}
        weak = -offer.distance < _WEAK_TIE
        if not pair <= self.parts.keys() or (weak and not self._odds_and_ends(pair)):
            return None
        if not (self._make_a_part(pair) and self._make_a_part(span := self.graph.span(pair))):
            return None
        merged = next(self._numbers)
        if weak:
            self._gathered.add(merged)
        self.graph.merge(span, merged)
        self.parts[merged] = [piece for node in sorted(span) for piece in self.parts.pop(node)]
        for node in sorted(span):
            for other, weight in self._ties.pop(node, {}).items():
                if other in self.parts:
                    self.tie(merged, other, weight)
        return merged

    def _make_a_part(self, nodes: set[int]) -> bool:
        pieces = [piece for node in nodes for piece in self.parts[node]]
        alike = all(piece.kind == Kind.CODE and piece.topic == pieces[0].topic for piece in pieces)
        limits = self._limits if pieces[0].topic in self._uncut else comfortable(self._limits)
        return alike and fit(pieces, limits)

    def _odds_and_ends(self, nodes: set[int]) -> bool:
        return self.parts[min(nodes)][0].topic in self._uncut or all(
            (node in self._gathered or len(self.parts[node]) <= _MOST_STRAY_FILES)
            and sum(piece.added for piece in self.parts[node]) < _SMALL_SHARE * self._limits.added_lines
            for node in nodes
        )


def _topics_that_fit(pieces: Iterable[Piece], limits: Limits) -> set[int]:
    code = defaultdict(list)
    for piece in pieces:
        if piece.kind == Kind.CODE:
            code[piece.topic].append(piece)
    return {topic for topic, own in code.items() if fit(own, limits)}


def _ranks(parts: Mapping[int, Batch], home: Mapping[Piece, int]) -> dict[int, tuple[int, ...]]:
    """The largest topic first, and within a topic by kind and then by path."""
    sizes: Counter[int] = Counter()
    for piece in home:
        sizes[piece.topic] += piece.added + piece.deleted + 1
    kinds = list(Kind)
    return {
        node: (
            -sizes[batch[0].topic],
            batch[0].topic,
            kinds.index(batch[0].kind),
            min(map(home.__getitem__, batch)),
        )
        for node, batch in parts.items()
    }
