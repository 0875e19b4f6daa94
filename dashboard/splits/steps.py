"""A stack's steps as commits that a run can name, and that a runner can be given."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction

from changes.git import Git, lines
from changes.split.plans import Plan
from changes.split.scratch import borrowing
from dashboard.models import Commit
from dashboard.queue.locks import lock_repository
from dashboard.splits.models import Part, Split, Step

if TYPE_CHECKING:
    from changes.split.splitting import Splitter


@contextmanager
def splitter_of(split: Split) -> Iterator["Splitter"]:
    """Raises GitError. What it builds takes seconds, so keep it out of transactions."""
    from changes.split.splitting import open_change  # loads the parsers and SciPy, which few commands need

    change = split.change
    with open_change(
        change.repository.git, change.base, change.head.sha, split.limits, settings.OPWATCH_HOME
    ) as splitter:
        yield splitter


@dataclass
class Steps:
    """Step 0 is the base, and step N has the parts up to N. Git is asked only for one that was never run."""

    split: Split
    cleanup: ExitStack

    @cached_property
    def parts(self) -> list[Part]:
        return list(self.split.parts.only("split", "number", "tree"))

    @cached_property
    def plan(self) -> Plan:
        return Plan.from_json(self.split.plan)

    @cached_property
    def splitter(self) -> "Splitter":
        return self.cleanup.enter_context(splitter_of(self.split))

    def at(self, number: int) -> Commit:
        if stored := self._stored(self.parts[number - 1].tree):
            return stored
        return self.keep(
            *self.splitter.step({unit for part in self.plan.parts[:number] for unit in part.units})
        )

    def keep(self, sha: str, tree: str) -> Commit:
        """A step that the splitter has built."""
        return self._stored(tree) or self._store(sha, tree)

    def _stored(self, tree: str) -> Commit | None:
        stored = Step.objects.filter(commit__repository=self.split.change.repository_id, commit__tree=tree)
        return Commit.objects.filter(pk__in=stored.values("commit")).first()

    def _store(self, sha: str, tree: str) -> Commit:
        pack = self.splitter.scratch(
            "pack-objects", "--quiet", "--stdout", "--revs", "--local", "--missing=allow-any",
            stdin=lines([tree, f"^{self.split.base}^{{tree}}"]),
        )  # fmt: skip
        change = self.split.change
        about = {
            "tree": tree,
            "parents": [self.split.base],
            "co_authors": [],
            "authored_at": change.head.authored_at,
            "committed_at": change.head.committed_at,
            "subject": f"A step of the split of {change}",
        }
        with transaction.atomic():
            lock_repository(change.repository_id)
            commit, _ = change.repository.commits.get_or_create(sha=sha, defaults=about)
            Step.objects.get_or_create(commit=commit, defaults={"pack": pack})
        return commit


@contextmanager
def holder_of(commit: Commit) -> Iterator[Git | None]:
    """A repository that has a step's tree. None for any other commit, which the clone has."""
    if (step := Step.objects.filter(commit=commit).first()) is None:
        yield None
        return
    with borrowing(commit.repository.git) as scratch:
        scratch("unpack-objects", "-q", stdin=bytes(step.pack))
        yield scratch
