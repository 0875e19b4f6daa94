"""From pairs of files to topics, with a model for each of three steps.

`files` scores every pair of files, and those that it is sure of form groups. `groups` scores every pair of
groups, which know more than their files do, and that gives a tree. `cuts` scores each way to cut the tree.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import expit

from changes.split.forest import Forest, Matrix, shipped
from changes.split.pairs import pair_rows
from changes.split.traits import Traits

Labels = NDArray[np.intp]
"""A number for each item, from 0 and without gaps."""
SURE = 0.85
_ONE_TOPIC_MARGIN = 0.2
"""The score by which a cut must beat none: one piece of work in scraps is worse than two left together."""


def cluster(
    files: Sequence[Traits],
    together: Sequence[Sequence[int]] = (),
    mend: Callable[[Labels, Matrix], Labels] = lambda topics, _: topics,
) -> Labels:
    """A topic for each file. Each of `together` lists files that are known to share one.

    `mend` has the last word. It gets the topics, and for each two files the chance that they share one.
    """
    if len(files) < 2:
        return np.zeros(len(files), np.intp)
    by_file = chances(shipped("files"), pair_rows(files))
    for known in together:
        by_file[np.ix_(known, known)] = 1
    groups = sure_groups(by_file)
    if not groups.any():
        return groups
    by_group = chances(shipped("groups"), group_rows(files, groups, by_file))
    candidates, rows = cuts(groups, by_file, by_group)
    scores = shipped("cuts").predict(rows)
    scores[-1] += _ONE_TOPIC_MARGIN
    return mend(candidates[int(scores.argmax())], by_group[np.ix_(groups, groups)])


def chances(forest: Forest, rows: NDArray[np.float32]) -> Matrix:
    return squareform(expit(forest.predict(rows)))


def sure_groups(by_file: Matrix) -> Labels:
    tree = linkage(1 - squareform(by_file, checks=False), "average")
    return fcluster(tree, 1 - SURE, "distance").astype(np.intp) - 1


def group_rows(files: Sequence[Traits], groups: Labels, by_file: Matrix) -> NDArray[np.float32]:
    members = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
    sizes = np.bincount(groups)
    mean = _pooled(np.add, by_file, groups) / np.outer(sizes, sizes)
    best = _pooled(np.maximum, by_file, groups)
    for matrix in (mean, best):
        np.fill_diagonal(matrix, 0)
    # Two groups that are both close to a third are probably close to each other.
    through = np.array([np.minimum(row, mean).max(axis=1) for row in mean])
    pull = mean @ sizes
    measures = np.column_stack([sizes, sizes / len(files), mean.max(axis=1), best.max(axis=1), pull])
    units = []
    for indices, own in zip(members, measures, strict=True):
        joined = Traits.joined([files[index] for index in indices])
        units.append(Traits(joined.sets, [*joined.measures, *own]))
    extra = [mean, best, _pooled(np.minimum, by_file, groups), through]
    for relative in (mean / mean.max(axis=1), best / best.max(axis=1), mean * sizes[:, None] / pull):
        extra += [np.minimum(relative, relative.T), np.maximum(relative, relative.T)]
    extra += [np.full_like(mean, each) for each in (len(files), by_file.mean(), sizes.max() / len(files))]
    return pair_rows(units, extra)


def _pooled(operation: np.ufunc, by_file: Matrix, groups: Labels) -> Matrix:
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], np.arange(groups.max() + 1))
    rows = operation.reduceat(by_file[np.ix_(order, order)], starts, axis=0)
    return np.asarray(operation.reduceat(rows, starts, axis=1))


def cuts(groups: Labels, by_file: Matrix, by_group: Matrix) -> tuple[list[Labels], NDArray[np.float32]]:
    """Every level of the tree, from the groups to one topic, and a row that describes each."""
    likely = (by_group + np.eye(len(by_group)))[np.ix_(groups, groups)]
    tree = linkage(1 - squareform(likely, checks=False), "average")
    levels = np.unique([0, *tree[:, 2]])
    candidates = [fcluster(tree, level, "distance").astype(np.intp) - 1 for level in levels]
    pairs, file_pairs = squareform(likely, checks=False), squareform(by_file, checks=False)
    first, second = np.triu_indices(len(groups), 1)
    whole = [len(groups), len(by_group), pairs.mean(), pairs.min(), file_pairs.mean(), levels[-1]]
    whole += [*np.quantile(pairs, [0.1, 0.25, 0.5]), *np.quantile(by_file.max(axis=1), [0, 0.1, 0.25])]
    rows = []
    for labels, below, above in zip(candidates, levels, [*levels[1:], 1], strict=True):
        same = labels[first] == labels[second]
        sizes = np.bincount(labels)
        agreements = [agreement(same, each) for each in (pairs, file_pairs, pairs.round())]
        shape = [len(sizes), sizes.max() / len(groups), sizes.min(), (sizes == 1).sum(), same.mean()]
        # What speaks against this cut: pairs that it parts though they are close, and the reverse.
        doubts = [
            *(each[~same].max(initial=0) for each in (pairs, file_pairs)),
            pairs[~same].sum() / max((~same).sum(), 1),
            pairs[same].sum() / max(same.sum(), 1),
            np.log(np.where(same, pairs, 1 - pairs).clip(0.01)).mean(),
        ]
        rows.append([*agreements, below, above, above - below, *shape, *doubts, *whole])
    described = np.array(rows, np.float32)
    behind_best = described[:, :3] - described[:, :3].max(axis=0)
    # Whether to cut at all depends on how good the best cut is.
    best = described[described[: max(len(rows) - 1, 1), 0].argmax(), : -len(whole)]
    return candidates, np.column_stack([described, behind_best, np.tile(best, (len(rows), 1))])


def agreement(same: NDArray[np.bool_], likely: Matrix) -> float:
    """The adjusted Rand index of a grouping, were each pair truly together with that chance."""
    found, true = same.sum(), likely.sum()
    chance = found * true / len(same)
    spread = (found + true) / 2 - chance
    return float((likely[same].sum() - chance) / spread) if spread > 1e-9 else 1.0
