"""The numbers by which the model judges whether two files, or two groups of files, belong together."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from changes.split.forest import Matrix
from changes.split.traits import Traits, Weighted

_ALIKE = (
    "touched", "changed", "fresh", "gone", "around", "imports", "words", "phrases", "subject", "name_words",
    "path_words", "folders", "folder", "lines", "rewrites", "motifs", "commits", "last_commits",
    "folder_commits", "authors", "last_author", "subjects", "partners",
)  # fmt: skip
_ACROSS = (
    ("defined", "touched"),  # one defines what the other uses
    ("around", "touched"),
    ("around", "content"),
    ("fresh", "gone"),  # code moved
    ("fresh", "touched"),
    ("fresh", "content"),
    ("gone", "content"),
    ("stem", "touched"),  # a build file and its source, or a new include
    ("stem", "imports"),
    ("subject", "touched"),  # an op's YAML and its kernel
    ("name_words", "words"),
    ("name_words", "phrases"),
)
_KEYS_AT_ONCE = 4096


def pair_rows(units: Sequence[Traits], extra: Sequence[Matrix] = ()) -> NDArray[np.float32]:
    """A row for each pair, in the order of `numpy.triu_indices`. Swapping the two does not change it."""
    first, second = np.triu_indices(len(units), 1)
    columns = [matrix[first, second].astype(np.float32) for matrix in (*_overlaps(units), *extra)]
    measures = np.array([unit.measures for unit in units], np.float32)
    ours, theirs = measures[first], measures[second]
    count = np.full(len(first), len(units), np.float32)
    return np.column_stack(
        [*columns, np.minimum(ours, theirs), np.maximum(ours, theirs), abs(ours - theirs), count]
    )


def _overlaps(units: Sequence[Traits]) -> Iterator[Matrix]:
    for left, right in (*zip(_ALIKE, _ALIKE, strict=True), *_ACROSS):
        ours, theirs = [unit.sets[left] for unit in units], [unit.sets[right] for unit in units]
        shared, exclusive = _shared(ours, theirs)
        sizes = [np.array([sum(each.values()) for each in side]) + 0.01 for side in (ours, theirs)]
        for matrix in (exclusive, shared / np.sqrt(np.outer(*sizes))):
            # Sets are summed in an order that differs between processes, and the last bits with it.
            yield np.maximum(matrix, matrix.T).round(6) if left != right else matrix.round(6)


def _shared(ours: Sequence[Weighted], theirs: Sequence[Weighted]) -> tuple[Matrix, Matrix]:
    """The weight that each two have in common; and the same, counting less what many others have too."""
    keys = _keys_in_two(ours) if ours == theirs else list(set().union(*ours) & set().union(*theirs))
    shared, exclusive = np.zeros((2, len(ours), len(ours)))
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        columns = {key: column for column, key in enumerate(keys[start : start + _KEYS_AT_ONCE])}
        left = _incidence(ours, columns)
        right = (left if ours == theirs else _incidence(theirs, columns)) > 0
        shared += left @ right.T
        exclusive += (left / np.sqrt(((left > 0) | right).sum(axis=0))) @ right.T
    return shared, exclusive


def _keys_in_two(sets: Sequence[Weighted]) -> list[Hashable]:
    once: set[Hashable] = set()
    twice: set[Hashable] = set()
    for each in sets:
        twice |= once.intersection(each)
        once.update(each)
    return list(twice)


def _incidence(sets: Sequence[Weighted], columns: dict[Hashable, int]) -> Matrix:
    matrix = np.zeros((len(sets), len(columns)))
    for row, each in zip(matrix, sets, strict=True):
        if held := each.keys() & columns.keys():
            row[[columns[key] for key in held]] = [each[key] for key in held]
    return matrix
