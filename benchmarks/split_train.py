"""Train the splitter's three forests on tangles from a real history, and write them to changes/split/model.

    python -m benchmarks.split_train CLONE BRANCH CACHE_FOLDER

Needs LightGBM. It prints the mean adjusted Rand index, cross-validated over blocks of time.
"""

import argparse
import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform
from scipy.special import expit

import changes.split
from benchmarks.split_tangles import Tangle, adjusted_rand_index, read_pulls, tangles
from changes.git import Git
from changes.split import clustering
from changes.split.clustering import Labels
from changes.split.forest import Forest, Matrix
from changes.split.pairs import pair_rows
from changes.split.traits import traits_of

BEFORE = "2023-12-01T00:00:00Z"
"""The oldest case that is scored was merged a week later."""
MODEL = Path(changes.split.__file__).parent / "model"
FOLDS = 2
WEIGHTS = {"mixed": 1.0, "same-author": 0.7, "single": 0.35, "small": 0.2}
"""In choosing a cut. One author's PRs look like one PR, so a gain on those is a loss on these."""
_SETTINGS = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1, "max_bin": 63,
             "feature_fraction": 0.4, "lambda_l2": 5, "use_missing": False}  # fmt: skip

Rows = NDArray[np.float32]
Example = tuple[Rows, Matrix, Matrix]
"""Rows of one tangle, with the answer and the weight of each."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("branch")
    parser.add_argument("cache", type=Path)
    options = parser.parse_args()
    gc.disable()  # millions of objects that live to the end
    git = Git.open(options.clone)
    [tip] = git.words("rev-list", "-1", "--first-parent", f"--before={BEFORE}", options.branch)
    options.cache.mkdir(exist_ok=True)
    cases = [case for case in tangles(*read_pulls(git, tip, options.cache)) if max(case.truth) >= 0]
    by_file = train_files(cases)
    groups = [clustering.sure_groups(each) for each in by_file]
    scores = train_cuts(cases, groups, by_file, train_groups(cases, groups, by_file))
    for kind in sorted({case.kind for case in cases}):
        for history in (True, False):
            own = [
                s
                for case, s in zip(cases, scores, strict=True)
                if (case.kind, case.past.end > 0) == (kind, history)
            ]
            print(
                f"{kind}, {'with' if history else 'no'} history: {np.mean(own):.3f} over {len(own)} tangles"
            )


def train_files(cases: Sequence[Tangle]) -> list[Matrix]:
    examples = [
        _pairs(pair_rows(traits_of(case.files, case.vocabulary, case.past)), case, np.arange(len(case.files)))
        for case in cases
    ]
    logits = _fit("files", cases, examples, 120, most_rows=150, objective="cross_entropy", learning_rate=0.15)
    return [squareform(expit(each)) for each in logits]


def train_groups(
    cases: Sequence[Tangle], groups: Sequence[Labels], by_file: Sequence[Matrix]
) -> list[Matrix]:
    examples: list[Example | None] = []
    for case, labels, chances in zip(cases, groups, by_file, strict=True):
        if labels.any():
            rows = clustering.group_rows(traits_of(case.files, case.vocabulary, case.past), labels, chances)
        examples.append(_pairs(rows, case, labels) if labels.any() else None)
    logits = _fit(
        "groups", cases, examples, 300, most_rows=100, objective="cross_entropy", learning_rate=0.06
    )
    return [squareform(expit(each)) for each in logits]


def train_cuts(
    cases: Sequence[Tangle], groups: Sequence[Labels], by_file: Sequence[Matrix], by_group: Sequence[Matrix]
) -> list[float]:
    """The score of the cut that is chosen for each tangle."""
    examples, scored = [], []
    for case, own, files, joined in zip(cases, groups, by_file, by_group, strict=True):
        candidates, rows = clustering.cuts(own, files, joined)
        scores = np.array([adjusted_rand_index(case, labels) for labels in candidates])
        examples.append((rows, scores - scores.max(), np.full(len(rows), WEIGHTS[case.kind])))
        scored.append(scores)
    guesses = _fit(
        "cuts", cases, examples, 250, most_rows=100, objective="l2", learning_rate=0.04, min_data_in_leaf=150
    )
    return [scores[guess.argmax()] for scores, guess in zip(scored, guesses, strict=True)]


def _pairs(rows: Rows, case: Tangle, groups: Labels) -> Example:
    """The answer for two groups is the share of their pairs of files that come from one PR."""
    truth = np.array(case.truth)
    counts = np.zeros((groups.max() + 1, truth.max() + 1))
    np.add.at(counts, (groups[truth >= 0], truth[truth >= 0]), 1)
    upper = np.triu_indices(len(counts), 1)
    pairs = np.outer(counts.sum(axis=1), counts.sum(axis=1))[upper]
    return rows, (counts @ counts.T)[upper] / np.maximum(pairs, 1), np.sqrt(pairs)


def _fit(
    name: str,
    cases: Sequence[Tangle],
    examples: Sequence[Example | None],
    trees: int,
    most_rows: int,
    **settings: Any,
) -> list[Matrix]:
    """Saves a forest fitted to everything. Returns each tangle's outputs from a forest that never saw it."""
    chance = np.random.default_rng(0)
    folds = [case.position // 600 % FOLDS for case in cases]
    samples = []
    for fold, example in zip(folds, examples, strict=True):
        if example:
            picked = chance.permutation(np.flatnonzero(example[2]))[:most_rows]
            samples.append((np.full(len(picked), fold), *(array[picked] for array in example)))
    fold_of, rows, answers, weights = map(np.concatenate, zip(*samples, strict=True))

    def fitted(kept: NDArray[np.bool_]) -> lightgbm.Booster:
        data = lightgbm.Dataset(rows[kept], answers[kept], weight=weights[kept])
        return lightgbm.train(
            _SETTINGS | {"max_depth": 6, "num_leaves": 48, "min_data_in_leaf": 60} | settings, data, trees
        )

    whole = fitted(fold_of >= 0)
    forest = _as_arrays(whole)
    np.testing.assert_allclose(
        forest.predict(rows[:2000]), np.asarray(whole.predict(rows[:2000], raw_score=True)), atol=1e-9
    )
    MODEL.mkdir(exist_ok=True)
    forest.save(MODEL / f"{name}.npz")
    blind = [fitted(fold_of != fold) for fold in range(FOLDS)]
    return [
        np.asarray(blind[fold].predict(example[0], raw_score=True, num_threads=1)) if example else np.zeros(0)
        for fold, example in zip(folds, examples, strict=True)
    ]


def _as_arrays(booster: lightgbm.Booster) -> Forest:
    nodes = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    roots = np.arange(len(nodes), dtype=np.int32)
    children = []
    for index, node in enumerate(nodes):  # which grows as it goes
        if "leaf_value" in node:
            children.append((index, index))
        else:
            children.append((len(nodes), len(nodes) + 1))
            nodes += [node["left_child"], node["right_child"]]
    return Forest(
        roots,
        np.array([node.get("split_feature", 0) for node in nodes], np.int32),
        np.array([node.get("threshold", 0) for node in nodes], np.float64),
        np.array(children, np.int32),
        np.array([node.get("leaf_value", 0) for node in nodes], np.float64),
    )


if __name__ == "__main__":
    main()
