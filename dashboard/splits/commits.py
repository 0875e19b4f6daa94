"""A stored stack, with its edits, as commits that can be pushed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from changes.commits import Commit, Person, read_commits
from changes.git import Git
from changes.history import bundled, own_commits
from changes.split.plans import Plan
from changes.split.printable import one_line
from dashboard.models import Change
from dashboard.splits.asking import ask, ask_for_plan, limits_of
from dashboard.splits.models import Part, Split
from dashboard.splits.outcomes import Outcome, outcome_of, proof_of
from dashboard.splits.steps import splitter_of
from dashboard.splits.tasks import split_changes


class NotSplit(Exception):
    """The change's split failed, or another worker is making it. The message says which."""


@dataclass(frozen=True)
class StackCommit:
    sha: str
    part: Part
    """With its number, name, key, title and reason."""
    author: Person
    co_authors: Sequence[Person]
    outcome: Outcome


@dataclass(frozen=True)
class StackCommits:
    git: Git
    """A bare repository that holds them, and borrows the rest from the clone. It has no remote."""
    base: str
    version: int
    commits: Sequence[StackCommit]
    """Each on top of the one before. The last has the change's tree."""


@contextmanager
def commits_of(change: Change) -> Iterator[StackCommits]:
    """They last as long as the `with` block, and the same stack always gives the same.

    The change is split here if it has not been. Raises NotSplit and GitError; keep it out of transactions.
    """
    split, parts = _stored(change)
    with splitter_of(split) as splitter:
        git, head = splitter.scratch, change.head.sha
        splitter.build(Plan.from_json(split.plan))
        brought = read_commits(splitter.git, head, exclude=[split.base])
        pulls = {pull.pull_request: pull.commits for pull in bundled(head, brought)}
        own = list(own_commits(head, brought).values()) or [brought[head]]
        commits, parent = [], split.base
        for part in parts:
            sources = pulls.get(part.pull_request) or own
            author, *others = _people(sources)
            # The earliest date, so that a push leaves the commits of unchanged first parts as they were.
            parent = _commit(git, part, parent, [author, *others], min(each.authored_at for each in sources))
            commits.append(StackCommit(parent, part, author, others, outcome_of(part, proof_of(split))))
        yield StackCommits(git, split.base, split.version, commits)


def _stored(change: Change) -> tuple[Split, list[Part]]:
    if ask(change, limits_of(change.repository))[1] or ask_for_plan(change):
        split_changes([change.pk])
    split = Split.objects.select_related("proof").get(pk=change.pk)
    split.change = change
    if split.state == Split.State.FAILED:
        raise NotSplit(f"It could not be split: {split.error}.")
    parts = list(split.parts.defer("patch", "diff"))
    if not Split.objects.filter(pk=split.pk, state=Split.State.DONE, version=split.version).exists():
        raise NotSplit("It is being split.")
    return split, parts


def _people(commits: Sequence[Commit]) -> list[Person]:
    """Whoever wrote the most commits comes first. To merge the branch in is not to write."""
    written = sorted(
        [each for each in commits if len(each.parents) < 2] or commits, key=lambda each: each.authored_at
    )
    authors = Counter(each.author.email.lower() for each in written)
    people = [person for each in written for person in (each.author, *each.co_authors)]
    distinct = {person.email.lower(): person for person in people}
    return sorted(distinct.values(), key=lambda person: -authors[person.email.lower()])


def _commit(git: Git, part: Part, parent: str, people: Sequence[Person], at: datetime) -> str:
    author, *others = (f"{_plain(each.name) or 'Unknown'} <{_plain(each.email)}>" for each in people)
    signed = f"{author} {at.timestamp():.0f} +0000"
    header = f"tree {part.tree}\nparent {parent}\nauthor {signed}\ncommitter {signed}"
    credit = "\n".join(f"Co-authored-by: {each}" for each in others)
    content = "\n\n".join(filter(None, [header, part.title, f"Why: {part.reason}", credit]))
    return git.words("hash-object", "-t", "commit", "-w", "--stdin", stdin=f"{content}\n".encode())[0]


def _plain(words: str) -> str:
    return one_line(re.sub("[<>]", "", words))
