"""Which topic each file, and each hunk of a file that serves two, belongs to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from changes.hunks import Hunk
from changes.split.bonds import mended
from changes.split.clustering import cluster
from changes.split.facts import Facts
from changes.split.names import Vocabulary, identifiers
from changes.split.past import Past
from changes.split.paths import folders
from changes.split.pieces import Piece
from changes.split.stack import Kind
from changes.split.traits import traits_of

MOST_COMPARED = 300
"""Comparing every pair takes quadratic time. Beyond this many files, one speaks for its neighbours."""


def file_topics(
    files: Sequence[Facts], together: Iterable[Collection[str]], vocabulary: Vocabulary, past: Past
) -> dict[str, int]:
    """By path. Each of `together` lists paths that are known to share a topic."""
    together = list(together)
    speakers = _speakers(files, together)
    compared = [file for file in files if speakers[file.path] == file.path]
    position = {file.path: index for index, file in enumerate(compared)}
    known = [sorted({position[speakers[path]] for path in paths}) for paths in together]
    spoken_for: list[list[Facts]] = [[] for _ in compared]
    for file in files:
        spoken_for[position[speakers[file.path]]].append(file)
    topics = cluster(traits_of(compared, vocabulary, past), known, partial(mended, spoken_for, vocabulary))
    return {path: int(topics[position[speaker]]) for path, speaker in speakers.items()}


def _speakers(files: Sequence[Facts], together: Sequence[Collection[str]]) -> dict[str, str]:
    """The file that is compared in the place of each. The largest sets of neighbours give way first."""
    sizes = {file.path: file.added + file.deleted for file in files}
    sets = DisjointSet(sizes)
    for neighbours in _ever_wider(list(sizes), together):
        if sets.n_subsets <= MOST_COMPARED:
            break
        for one, another in pairwise(neighbours):
            sets.merge(one, another)
    speakers: dict[str, str] = {}
    for paths in sets.subsets():
        speakers |= dict.fromkeys(paths, max(paths, key=lambda path: (sizes[path], path)))
    return speakers


def _ever_wider(paths: Sequence[str], together: Sequence[Collection[str]]) -> Iterator[Collection[str]]:
    yield from sorted(together, key=len, reverse=True)
    beside, below = defaultdict(list), defaultdict(list)
    for path in paths:
        enclosing = ["", *folders(path)]
        beside[enclosing[-1]].append(path)
        for depth, folder in enumerate(enclosing):
            below[depth, folder].append(path)
    yield from sorted(beside.values(), key=len, reverse=True)
    yield from (below[key] for key in sorted(below, reverse=True))


def share_out(pieces: Sequence[Piece], vocabulary: Vocabulary) -> list[Piece]:
    """Moves a hunk to another topic when the names that it brings or takes are that topic's alone."""
    holders: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        for name in filter(vocabulary.is_rare, piece.facts.fresh | piece.facts.gone):
            holders[name].append(piece)
    topics = {name: Counter(piece.topic for piece in having) for name, having in holders.items()}

    def claims(piece: Piece, hunk: Hunk) -> Counter[int]:
        names = set(identifiers(piece.edit.removed_by([hunk]) + b"\n" + piece.edit.added_by([hunk])))
        own = (name for name in names if name in piece.facts.fresh or name in piece.facts.gone)
        others = (topics[name] - Counter([piece.topic]) for name in own if name in topics)
        return Counter(topic for having in others if len(having) == 1 for topic in having)

    shared = []
    for piece in pieces:
        claimed = {hunk: claims(piece, hunk) for hunk in piece.hunks} if piece.kind == Kind.CODE else {}
        if piece.facts.status != "M" or not any(piece.topic in each for each in claimed.values()):
            shared.append(piece)
            continue
        hunks = defaultdict(list)
        for hunk, claim in claimed.items():
            hunks[next(iter(claim)) if len(claim) == 1 else piece.topic].append(hunk)
        shared += [replace(piece, hunks=tuple(own), topic=topic) for topic, own in hunks.items()]
    return shared
