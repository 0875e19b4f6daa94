"""Splitting the change between two commits."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from changes.commits import read_commits
from changes.diffs import FileChange, read_diffs
from changes.git import Git, GitError
from changes.history import bundled, own_commits
from changes.split import patches, planning
from changes.split.bundles import replay, telling_commits
from changes.split.committing import commit_drafts, create_branches
from changes.split.dependencies import unmet
from changes.split.drafts import Draft
from changes.split.edits import Edit, read_edits
from changes.split.facts import Facts, read_facts
from changes.split.names import Vocabulary
from changes.split.past import Past, read_steps
from changes.split.paths import folders
from changes.split.planning import Context
from changes.split.plans import Plan, PlanError, Unit
from changes.split.printable import one_line
from changes.split.rebuilding import adds_up, applied, rebuilt
from changes.split.scratch import borrowing
from changes.split.stack import Limits, Part, PartFile, Stack
from changes.split.trials import Step
from changes.split.units import plan_of, pull_units

_NO_PLAN = Plan("", "")


@dataclass(frozen=True)
class Split:
    """A stack, and its parts as commits. Those last as long as the `with` block."""

    stack: Stack
    _git: Git
    _scratch: Git
    _commits: Sequence[tuple[str, Sequence[FileChange]]]
    plan: Plan = _NO_PLAN
    """Its parts are the stack's, in the same order."""

    @property
    def commits(self) -> list[str]:
        return [sha for sha, _ in self._commits]

    def patch(self, index: int) -> bytes:
        return patches.mail(self._scratch, *self._commits[index])

    def diff(self, index: int) -> bytes:
        return patches.readable_diff(self._scratch, *self._commits[index])

    def create_branches(self, prefix: str) -> list[str]:
        """One for each part, each on top of the one before."""
        names = [f"{prefix}/{name}" for name in self.stack.names]
        create_branches(self._git, self._scratch, dict(zip(names, self.commits, strict=True)))
        return names


class Splitter:
    """One change, from which stacks and single steps are built in a scratch repository."""

    def __init__(
        self, git: Git, scratch: Git, base: str, head: str, limits: Limits, cache: Path | None
    ) -> None:
        self._commits = read_commits(git, head, exclude=[base])
        if head not in self._commits:
            raise GitError(f"{head[:10]} adds nothing to {base[:10]}: the base comes first")
        self.git, self.scratch, self.limits, self._cache = git, scratch, limits, cache
        self.base = git.merge_base(base, head) or base  # unrelated, or too shallow to tell
        self.head = self._commits[head]
        pulls = bundled(head, self._commits)
        drafts = list(replay(scratch, self.base, pulls)) if pulls else []
        shas, made = self._commit(drafts)
        # A bundled PR may turn out to be there already, and `git am` refuses an empty patch.
        self._pulls = pull_units({draft: files for draft, files in zip(drafts, made, strict=True) if files})
        files = _files(scratch, [(head, shas[-1] if shas else self.base)])[0]
        self.edits = {edit.path: edit for edit in read_edits(scratch, files)} if files else {}
        self._facts: dict[str, Facts] = {}

    @cached_property
    def context(self) -> Context:
        return Context(
            Vocabulary.sample(self.scratch, self.base),
            Past.of(read_steps(self.git, self.base, self._cache)),
            telling_commits(self.git, own_commits(self.head.sha, self._commits), self.limits),
        )

    @cached_property
    def files(self) -> dict[str, tuple[Edit, Facts]]:
        return {path: (edit, self._facts.get(path) or read_facts(edit)) for path, edit in self.edits.items()}

    def propose(self) -> Split:
        """The stack that Opwatch itself would make."""
        drafts = list(self._pulls.values())
        if self.edits:
            drafts += planning.plan(list(self.edits.values()), self.head.tree, self.context, self.limits)
        self._facts = {piece.path: piece.facts for draft in drafts for piece in draft.pieces}
        return self._split(drafts, plan_of(self.base, self.head.sha, drafts, self._pulls))

    def build(self, plan: Plan) -> Split:
        """The same plan always gives the same commits. Raises PlanError for one of another change."""
        if (plan.base, plan.head) != (self.base, self.head.sha):
            raise PlanError(f"the plan is not that of {self.base[:10]}..{self.head.sha[:10]}")
        if not adds_up(plan.units, self._pulls, self.edits):
            raise PlanError("the plan's parts do not add up to the change")
        drafts = rebuilt(plan, self._pulls, self.files, self.context, self.head.tree)
        worded = (
            replace(part, title=draft.title, reason=draft.reason)
            for part, draft in zip(plan.parts, drafts, strict=True)
        )
        return self._split(drafts, plan.with_parts(worded))

    def step(self, units: Collection[Unit]) -> Step:
        """A commit on top of the base, in `scratch`."""
        draft = applied(units, self._pulls, self.edits, self.head.tree)
        [commit] = commit_drafts(self.scratch, [draft], self.base, self.head)
        return Step(commit, *self.scratch.words("rev-parse", f"{commit}^{{tree}}"))

    def _commit(self, drafts: Sequence[Draft]) -> tuple[list[str], list[list[FileChange]]]:
        shas = commit_drafts(self.scratch, drafts, self.base, self.head) if drafts else []
        return shas, _files(self.scratch, list(zip(shas, [self.base, *shas], strict=False)))

    def _split(self, drafts: Sequence[Draft], plan: Plan) -> Split:
        shas, made = self._commit(drafts)
        if [] in made and len(made) > 1:  # a pull request that was joined with its revert
            empty = made.index([])
            return self.build(plan.join(empty, empty - 1 if empty else 1))
        stack = _stack(self.base, self.head.sha, dict(zip(drafts, made, strict=True)), self.limits)
        return Split(stack, self.git, self.scratch, list(zip(shas, made, strict=True)), plan)


@contextmanager
def open_change(
    git: Git, base: str, head: str, limits: Limits, cache: Path | None = None
) -> Iterator[Splitter]:
    """What `head` adds to `base`, from their merge base on. History is indexed in `cache`."""
    with borrowing(git) as scratch:
        yield Splitter(git, scratch, base, head, limits, cache)


@contextmanager
def split_change(
    git: Git, base: str, head: str, limits: Limits, cache: Path | None = None
) -> Iterator[Split]:
    with open_change(git, base, head, limits, cache) as splitter:
        yield splitter.propose()


def _files(scratch: Git, steps: Sequence[tuple[str, str]]) -> list[list[FileChange]]:
    diffs = dict(read_diffs(scratch, steps))
    if len(diffs) < len(steps):
        raise GitError("this clone lacks the trees of the change")
    return [diffs[head] for head, _ in steps]


def _stack(base: str, head: str, drafts: Mapping[Draft, Sequence[FileChange]], limits: Limits) -> Stack:
    """Counts are git's own, taken from the commits."""
    indices = {draft: index for index, draft in enumerate(drafts)}
    topics = {topic: number for number, topic in enumerate(dict.fromkeys(draft.topic for draft in drafts))}
    home = {piece: index for draft, index in indices.items() for piece in draft.pieces}
    on_paths = list(_needed_to_apply(drafts.values()))
    parts = []
    for index, (draft, changed) in enumerate(drafts.items()):
        files = tuple(
            PartFile(file.path, file.old_path, file.status, file.added or 0, file.deleted or 0)
            for file in changed
        )
        earlier = on_paths[index] | {indices[other] for other in draft.needs if other in indices}
        count = sum(1 + (file.status == "T") for file in files)
        fits = limits.admit(count, sum(file.added for file in files))
        parts.append(
            Part(
                title=one_line(draft.title),
                kind=draft.kind,
                topic=topics[draft.topic],
                reason=one_line(draft.reason),
                files=files,
                depends_on=tuple(sorted(earlier)),
                oversize_reason=None if fits else draft.excuse,
                pattern=draft.pattern,
                pull_request=draft.pull_request,
                unmet=tuple(map(one_line, unmet(draft.wants, home))),
            )
        )
    return Stack(base, head, tuple(one_line(topic.title) for topic in topics), tuple(parts))


def _needed_to_apply(parts: Iterable[Sequence[FileChange]]) -> Iterator[set[int]]:
    """For each part, the last ones before it to change its files, or to clear the way for them."""
    at: dict[str, int] = {}
    below: dict[str, int] = {}
    for index, files in enumerate(parts):
        paths = [path for file in files for path in (file.path, file.old_path) if path]
        above = {folder for path in paths for folder in folders(path)}
        same_or_above = {at[path] for path in (*paths, *above) if path in at}
        yield same_or_above | {below[path] for path in paths if path in below}
        at |= dict.fromkeys(paths, index)
        below |= dict.fromkeys(above, index)
