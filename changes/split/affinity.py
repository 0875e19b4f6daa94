"""How much two pieces of one topic gain from being read side by side."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from posixpath import dirname

from changes.split.names import Vocabulary
from changes.split.needs import Need, Why
from changes.split.paths import folders, subject
from changes.split.pieces import Piece
from opcheck.naming import is_test

_NEIGHBOURS = 8
"""Of many pieces that share something, each is tied to this many that follow it, so ties stay few."""
_FEW_NAMES = 20
_TEST = 8.0
_SUBJECT = 4.0
_USE = 1.0
_FOLDER = 1.0
_OUTER_FOLDER = 0.05

Ties = dict[tuple[Piece, Piece], float]


def affinities(pieces: Sequence[Piece], needs: Iterable[Need], vocabulary: Vocabulary) -> Ties:
    """`pieces` are in the order of their paths."""
    ties = _ties((piece, key, weight) for piece in pieces for key, weight in _places(piece))
    names = {
        piece: sorted(filter(vocabulary.is_rare, piece.uses & piece.facts.changed | piece.facts.gone))
        for piece in pieces
    }
    for pair, weight in _ties((piece, name, 1.0) for piece in pieces for name in names[piece]).items():
        # A long edit has a name or two in common with anything.
        ties[pair] += math.log1p(weight * _FEW_NAMES / max(_FEW_NAMES, *(len(names[each]) for each in pair)))
    # A file of flags serves many pieces, and belongs with none of them in particular.
    needs = (need for need in needs if need.why != Why.FLAG)
    strongest = {(need.first, need.then): need.why for need in needs if need.first.topic == need.then.topic}
    for (first, then), why in strongest.items():
        tested = is_test(then.path) and not is_test(first.path)
        ties[first, then] += _TEST if why == Why.TESTS else _SUBJECT if tested else _USE
    return ties


def _places(piece: Piece) -> Iterator[tuple[Hashable, float]]:
    yield ("subject", subject(piece.path)), _SUBJECT
    yield ("pair", dirname(piece.path), subject(piece.path)), _SUBJECT
    yield ("in", dirname(piece.path)), _FOLDER
    for folder in ["", *folders(piece.path)]:
        yield ("under", folder), _OUTER_FOLDER


def _ties(holdings: Iterable[tuple[Piece, Hashable, float]]) -> Ties:
    holders = defaultdict(list)
    for piece, key, weight in holdings:
        holders[piece.topic, key, weight].append(piece)
    ties: Ties = defaultdict(float)
    for (_, _, weight), having in holders.items():
        for position, piece in enumerate(having, 1):
            for other in having[position : position + _NEIGHBOURS]:
                ties[piece, other] += weight / math.sqrt(min(len(having) - 1, _NEIGHBOURS))
    return ties
