"""Mending a packed stack by what its pieces are known to need, with no check at hand."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from changes.split.affinity import Ties
from changes.split.dependencies import Need, Why
from changes.split.packing import Batch, comfortable
from changes.split.pieces import Piece, fit
from changes.split.stack import Kind, Limits
from opcheck.naming import is_test

Edges = Mapping[Piece, Sequence[Piece]]
_FEWEST_REPEATS = 3


def untangle(
    parts: Sequence[Batch], needs: Sequence[Need], ties: Ties, limits: Limits
) -> tuple[list[Batch], list[Need], Ties]:
    """Pieces that need each other share a part, where they fit. They take on its kind and its topic."""
    untangled = _ordered(parts, needs, limits)
    origins = {piece: part for part in parts for piece in part}
    now = {old: new for part in untangled for old, new in zip(part, _alike(part, origins), strict=True)}
    return (
        [[now[piece] for piece in part] for part in untangled],
        [replace(need, first=now[need.first], then=now[need.then]) for need in needs],
        {(now[one], now[other]): weight for (one, other), weight in ties.items()},
    )


def _ordered(parts: Sequence[Batch], needs: Sequence[Need], limits: Limits) -> list[Batch]:
    tiers = [_edges(each) for each in _ever_fewer(needs)]
    pending = list(parts)
    done: list[Batch] = []
    while pending:
        home = {piece: index for index, part in enumerate(pending) for piece in part}
        donors: set[int] = set()
        taken: set[Piece] = set()
        for edges in tiers:
            if (donors := _free_to_lead(pending, home, edges)) or (
                taken := _knots(pending, home, edges, limits)
            ):
                break
        if donors:
            pending = [
                pending[index] for index in sorted(range(len(pending)), key=lambda each: each not in donors)
            ]
            continue
        taken = taken or set(pending[0])
        done.append([piece for piece in home if piece in taken])
        pending = [rest for part in pending if (rest := [piece for piece in part if piece not in taken])]
    return done


def _ever_fewer(needs: Sequence[Need]) -> Iterator[list[Need]]:
    """Where not all fit in one part, tests give way, then examples and tools, and at last every user."""
    yield (left := [need for need in needs if need.why.binds])
    yield (left := [need for need in left if not (is_test(need.first.path) or is_test(need.then.path))])
    yield (
        left := [
            need
            for need in left
            if not need.why.waits_for_users or need.first.top_folder == need.then.top_folder
        ]
    )
    yield (left := [need for need in left if need.why != Why.FOLLOWS])
    yield [need for need in left if not need.why.waits_for_users]


def _edges(needs: Iterable[Need]) -> Edges:
    edges = defaultdict(list)
    for need in needs:
        edges[need.then].append(need.first)
    return edges


def _free_to_lead(pending: Sequence[Batch], home: Mapping[Piece, int], edges: Edges) -> set[int]:
    """The later parts that the first needs, unless they need it too."""
    found: set[int] = set()
    waiting = [0]
    while waiting:
        index = waiting.pop()
        needed = {home[other] for piece in pending[index] for other in edges[piece] if other in home} - {
            index
        }
        if 0 in needed:
            return set()
        waiting += needed - found
        found |= needed
    return found


def _knots(parts: Sequence[Batch], pending: Collection[Piece], edges: Edges, limits: Limits) -> set[Piece]:
    """The first part with what it needs, or else just its pieces that need any. Empty if they do not fit."""
    part, *later = parts
    own = set(part)
    wanting = [piece for piece in part if any(each in pending and each not in own for each in edges[piece])]
    if not wanting:
        return own
    knots = []
    for piece in wanting:
        knots.append(_with_needs(piece, pending, edges))
        # A user that only follows a knot need not fit beside it, and can wait.
        if not fit(knots[-1], limits) and any(piece in edges[other] for other in knots[-1]):
            return set()
    whole = own.union(*knots)
    if fit(whole, comfortable(limits)) and not any(map(whole.issuperset, later)):
        return whole
    taken: set[Piece] = set()
    for knot in knots:
        if fit(taken | knot, limits):
            taken |= knot
    return taken


def _with_needs(piece: Piece, pending: Collection[Piece], edges: Edges) -> set[Piece]:
    found, waiting = {piece}, [piece]
    while waiting:
        for other in edges[waiting.pop()]:
            if other in pending and other not in found:
                found.add(other)
                waiting.append(other)
    return found


def _alike(part: Batch, origins: Mapping[Piece, Batch]) -> Batch:
    origin = origins[part[0]]
    leftover = part[0].kind == Kind.REPEATED and len(part) < min(len(origin), _FEWEST_REPEATS)
    if not leftover and all(origins[piece] is origin for piece in part):
        return part
    sizes: Counter[int] = Counter()
    for piece in part:
        sizes[piece.topic] += piece.added + piece.deleted + 1
    kind, *others = {piece.kind for piece in part}
    kind = Kind.CODE if others or kind == Kind.REPEATED else kind
    return [replace(piece, kind=kind, topic=sizes.most_common(1)[0][0]) for piece in part]
