"""Reading from git what a branch holds and the database does not. Nothing is written here."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from changes import history
from changes.commits import read_commits
from changes.diffs import FileChange, Step, read_diffs
from changes.git import Git
from dashboard.models import Branch, Change

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is (0 if unknown)."""


@dataclass(frozen=True, slots=True)
class Files:
    count: int
    added: int
    deleted: int
    as_json: str  # a fifth the size of the objects, which matters for a history read in one go


@dataclass(frozen=True)
class Survey:
    """The branch keeps its first `kept` changes, and `changes` follow them."""

    tip: str
    kept: int
    changes: list[history.Change] = field(default_factory=list)
    files: dict[str, Files] = field(default_factory=dict)
    known: dict[Step, int] = field(default_factory=dict)
    """The ids of those changes that are stored already, from this branch or another."""
    old: int = 0
    """How many of `changes` are history, and not news."""
    shallow: bool = False


def survey_branch(git: Git, branch: Branch, tip: str, progress: Progress) -> Survey:
    if tip == branch.tip and not branch.shallow:  # a shallow clone may have been deepened
        return Survey(tip, branch.length)

    progress("Reading commits", 0, 0)
    boundary = git.shallow_boundary()
    line = history.first_parent_line(git, tip)
    stored = _stored_line(branch)
    # A clone made shallower has not lost its history: the stored line goes on from where they overlap.
    skipped = stored.index(line[0]) if line[0] in boundary and line[0] in stored else 0
    kept = _common_start(stored[skipped:], line)
    commits = read_commits(git, tip, exclude=line[:kept][-1:])
    changes = list(history.group_into_changes(line[kept:], commits))

    known = _known_changes(branch) if changes else {}
    steps = [(each.head.sha, each.base) for each in changes]
    unread = [step for step in steps if step not in known and step[0] not in boundary]
    files = {}
    for done, (head, touched) in enumerate(read_diffs(git, unread), 1):
        files[head] = summarise(touched)
        progress("Counting lines", done, len(unread))

    seen = set(stored)
    old = max((index + 1 for index, each in enumerate(changes) if each.head.sha in seen), default=0)
    shallow = branch.shallow if skipped else line[0] in boundary
    return Survey(tip, skipped + kept, changes, files, known, old if stored else len(changes), shallow)


def _common_start(stored: list[str], line: list[str]) -> int:
    pairs = enumerate(zip(stored, line, strict=False))
    return next((index for index, (old, new) in pairs if old != new), min(len(stored), len(line)))


def _stored_line(branch: Branch) -> list[str]:
    if branch.pk is None:
        return []
    return list(branch.placements.order_by("position").values_list("change__head__sha", flat=True))


def _known_changes(branch: Branch) -> dict[Step, int]:
    rows = Change.objects.filter(repository__name=branch.repository.name).values_list(
        "head__sha", "base", "pk"
    )
    return {(head, base): pk for head, base, pk in rows}


def summarise(touched: list[FileChange]) -> Files:
    def record(file: FileChange) -> dict[str, object]:
        rare = {"old_path": file.old_path, "binary": file.binary, "submodule": file.submodule}
        usual = {"path": file.path, "status": file.status, "added": file.added, "deleted": file.deleted}
        return usual | {key: value for key, value in rare.items() if value}

    return Files(
        count=len(touched),
        added=sum(file.added or 0 for file in touched),
        deleted=sum(file.deleted or 0 for file in touched),
        as_json=json.dumps([record(file) for file in touched], separators=(",", ":")),
    )
