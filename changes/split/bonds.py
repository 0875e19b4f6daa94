"""Joining topics that are surely one piece of work, and those that cannot be one by themselves."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress

import numpy as np

from changes.split.clustering import Labels
from changes.split.facts import Facts
from changes.split.forest import Matrix
from changes.split.names import Vocabulary, words
from changes.split.paths import Role, role, stem
from opcheck.naming import is_test

CRUMB_LINES = 10
_SERVES = 0.5
"""How likely a crumb must be to belong with another topic, to join it."""


def mended(
    units: Sequence[Sequence[Facts]], vocabulary: Vocabulary, topics: Labels, likely: Matrix
) -> Labels:
    """`topics` and `likely` are by unit: a file, or some that were compared as one."""
    topics = topics.copy()
    files = [file for unit in units for file in unit]
    home = {file.path: index for index, unit in enumerate(units) for file in unit}
    pairs = list(bonds(files, vocabulary))
    reached = defaultdict(set)
    for one, another in pairs:
        reached[one].add(topics[home[another]])
        reached[another].add(topics[home[one]])
    # An old file with bonds to several topics, such as a list of sources, serves each and joins none.
    shared = {file.path for file in files if file.status != "A" and len(reached[file.path]) > 1}
    for one, another in filter(shared.isdisjoint, pairs):
        topics[topics == topics[home[another]]] = topics[home[one]]

    for topic in np.unique(topics):
        own = topics == topic
        if not own.all() and _is_crumb([file for unit in compress(units, own) for file in unit]):
            others = topics[~own]
            pulls = np.bincount(others, likely[np.ix_(own, ~own)].mean(axis=0)) / np.bincount(others).clip(1)
            if pulls.max() > _SERVES:
                topics[own] = pulls.argmax()
    return np.unique(topics, return_inverse=True)[1]


def bonds(files: Sequence[Facts], vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """A file that brings a name, with one that starts to use it; a file that goes, with one that stops."""
    starting, stopping = defaultdict(list), defaultdict(list)
    for file in files:
        for name in file.fresh - {each.name for each in file.defined}:
            starting[name].append(file.path)
        for name in file.gone if file.status != "D" else ():
            stopping[name].append(file.path)
    for file in files:
        users = stopping if file.status == "D" else starting
        names = filter(vocabulary.is_rare, users.keys() & _own_names(file))
        paths = {path for name in names for path in users[name]} - {file.path}
        yield from ((file.path, path) for path in sorted(paths))


def _own_names(file: Facts) -> Iterator[str]:
    if file.status in "ARD" and role(file.path) != Role.BUILD:
        yield stem(file.path)
    if not is_test(file.path):
        # A name of one word may be anyone's.
        yield from file.fresh & {each.name for each in file.defined if len(words([each.name])) > 1}
        if role(file.path) == Role.SOURCE:
            yield from (f"FLAGS_{name}" for name in file.fresh)


def _is_crumb(files: Collection[Facts]) -> bool:
    """A few lines, or nothing but tests, build files, settings and prose."""
    few = sum(file.added + file.deleted for file in files) <= CRUMB_LINES
    return few or all(is_test(file.path) or role(file.path) >= Role.BUILD for file in files)
