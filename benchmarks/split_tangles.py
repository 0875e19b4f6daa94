"""Tangles to learn from: several merged PRs of a real history, taken as one change."""

import pickle
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from changes.diffs import read_diffs
from changes.git import Git
from changes.split.clustering import Labels, agreement
from changes.split.edits import read_edits
from changes.split.facts import Facts, read_facts
from changes.split.names import Vocabulary
from changes.split.past import DEPTH, Past, read_steps
from changes.split.scratch import borrowing

RECENT = 3600
"""Of this many last PRs, all are read. Of as many before them, the large ones are, since those are few."""
LARGE = 12
MOST_FILES = 200
_VOCABULARY_EVERY = 400
_WITHOUT_HISTORY = 0.12


@dataclass(frozen=True)
class Pull:
    position: int
    files: Sequence[Facts]
    vocabulary: Vocabulary
    sha: str = ""


@dataclass(frozen=True)
class Tangle:
    kind: str
    position: int
    files: Sequence[Facts]
    truth: Sequence[int]
    """The PR behind each file; -1 where there are several."""
    vocabulary: Vocabulary
    past: Past


def read_pulls(git: Git, tip: str, cache: Path, recent: int = RECENT) -> tuple[list[Pull], Past]:
    past = Past.of(read_steps(git, tip, cache, 2 * recent + DEPTH))
    kept = cache / f"pulls-{tip}-{recent}.pickle"
    if not kept.exists():
        kept.write_bytes(pickle.dumps(list(_pulls(git, tip, past.end, recent))))
    return pickle.loads(kept.read_bytes()), past


def _pulls(git: Git, tip: str, end: int, recent: int) -> Iterator[Pull]:
    line = git.words("rev-list", "--first-parent", "--reverse", f"--max-count={2 * recent + 1}", tip)
    positions = {sha: position for position, sha in enumerate(line, end - len(line))}
    with borrowing(git) as scratch:
        for count, (sha, files) in enumerate(read_diffs(scratch, list(zip(line[1:], line, strict=False)))):
            if count % _VOCABULARY_EVERY == 0:
                vocabulary = Vocabulary.sample(scratch, f"{sha}^")
            if (1 if positions[sha] >= end - recent else LARGE) <= len(files) <= MOST_FILES:
                facts = [replace(read_facts(edit), edit=None) for edit in read_edits(scratch, files)]
                yield Pull(positions[sha], facts, vocabulary, sha)


def tangles(pulls: Sequence[Pull], past: Past, last: int = RECENT) -> list[Tangle]:
    """Oldest first: runs of neighbouring PRs, runs of one author's PRs, and large PRs alone."""
    chance = random.Random(0)
    recent = [pull for pull in pulls if pull.position >= past.end - last]
    by_author = defaultdict(list)
    for pull in recent:
        by_author[past.steps[pull.position].author].append(pull)

    groups: list[tuple[str, Sequence[Pull]]] = []
    groups += [("single", [pull]) for pull in pulls if len(pull.files) >= LARGE]
    groups += [("small", [pull]) for pull in recent[::5] if 2 <= len(pull.files) < LARGE]
    groups += [("mixed", run) for _ in range(2) for run in _runs(recent, chance)]
    groups += [("same-author", run) for own in [*by_author.values()] * 3 for run in _runs(own, chance)]
    made = [_tangle(kind, run, past, chance) for kind, run in groups]
    return sorted(
        (each for each in made if 2 <= len(each.files) <= MOST_FILES), key=lambda each: each.position
    )


def _runs(pulls: Sequence[Pull], chance: random.Random) -> Iterator[Sequence[Pull]]:
    start = 0
    while len(run := pulls[start : start + chance.randint(2, 8)]) > 1:
        yield run
        start += len(run)


def _tangle(kind: str, pulls: Sequence[Pull], past: Past, chance: random.Random) -> Tangle:
    files: dict[str, Facts] = {}
    truth: dict[str, int] = {}
    for number, pull in enumerate(pulls):
        for file in pull.files:
            truth[file.path] = -1 if file.path in files else number
            files[file.path] = _both(files[file.path], file) if file.path in files else file
    known = replace(past, end=0 if chance.random() < _WITHOUT_HISTORY else pulls[0].position)
    return Tangle(kind, pulls[0].position, [*files.values()], [*truth.values()], pulls[0].vocabulary, known)


def _both(first: Facts, second: Facts) -> Facts:
    """Two edits of one file, as their squash would nearly read."""
    joined = {}
    for field in fields(Facts):
        ours, theirs = getattr(first, field.name), getattr(second, field.name)
        if not isinstance(ours, str | None):
            joined[field.name] = ours + theirs if isinstance(ours, int | tuple) else ours | theirs
    return replace(first, **joined)


def adjusted_rand_index(case: Tangle, labels: Labels) -> float:
    truth = np.array(case.truth)
    truth, labels = truth[truth >= 0], labels[truth >= 0]
    first, second = np.triu_indices(len(truth), 1)
    if not len(first):
        return 1.0
    return agreement(labels[first] == labels[second], (truth[first] == truth[second]).astype(float))
