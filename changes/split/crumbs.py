"""Folding a part of a few lines into the part that it serves."""

from collections import defaultdict
from collections.abc import Sequence
from posixpath import commonprefix

from changes.split.affinity import Ties
from changes.split.bonds import CRUMB_LINES
from changes.split.needs import Need
from changes.split.pieces import Piece, fit
from changes.split.stack import Kind, Limits


def fold_crumbs(
    parts: Sequence[Sequence[Piece]], needs: Sequence[Need], ties: Ties, limits: Limits
) -> list[list[Piece]]:
    """Into the closest code of its topic that has room, after what it needs and before what needs it."""
    folded = [list(part) for part in parts]
    home = {piece: index for index, part in enumerate(parts) for piece in part}
    own_needs: dict[Piece, list[Need]] = defaultdict(list)
    for need in needs:
        own_needs[need.first].append(need)
        own_needs[need.then].append(need)
    neighbours: dict[Piece, list[tuple[Piece, float]]] = defaultdict(list)
    for (one, another), weight in ties.items():
        neighbours[one].append((another, weight))
        neighbours[another].append((one, weight))

    for index, crumb in enumerate(folded):
        if crumb[0].kind != Kind.CODE or sum(piece.added + piece.deleted for piece in crumb) > CRUMB_LINES:
            continue
        spans = [(home[need.first], home[need.then]) for piece in crumb for need in own_needs[piece]]
        earliest = max((first for first, then in spans if first < then == index), default=0)
        latest = min((then for first, then in spans if index == first < then), default=len(folded) - 1)
        pulls: dict[int, float] = defaultdict(float)
        for piece, weight in (each for own in crumb for each in neighbours[own]):
            pulls[home[piece]] += weight
        hosts = [
            (pulls[at], max(len(commonprefix([each.path, crumb[0].path])) for each in part), -at)
            for at, part in enumerate(folded[earliest : latest + 1], earliest)
            if part and at != index and (part[0].kind, part[0].topic) == (Kind.CODE, crumb[0].topic)
            if fit([*part, *crumb], limits)
        ]
        if hosts:
            host = -max(hosts)[2]
            home |= dict.fromkeys(crumb, host)
            folded[host] = [*folded[host], *crumb] if host < index else [*crumb, *folded[host]]
            folded[index] = []
    return [part for part in folded if part]
