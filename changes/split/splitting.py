"""Splitting the change between two commits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from changes.commits import read_commits
from changes.diffs import FileChange, read_diffs
from changes.git import Git, GitError
from changes.history import bundled, own_commits
from changes.split import patches
from changes.split.bundles import replay, telling_commits
from changes.split.committing import commit_drafts, create_branches, one_line
from changes.split.drafts import Draft
from changes.split.edits import read_edits
from changes.split.names import Vocabulary
from changes.split.past import Past, read_steps
from changes.split.paths import folders
from changes.split.planning import Context, plan
from changes.split.scratch import borrowing
from changes.split.stack import Limits, Part, PartFile, Stack


@dataclass(frozen=True)
class Split:
    """A stack, and its parts as commits. Those last as long as the `with` block."""

    stack: Stack
    _git: Git
    _scratch: Git
    _commits: Sequence[tuple[str, Sequence[FileChange]]]

    def patch(self, index: int) -> bytes:
        return patches.mail(self._scratch, *self._commits[index])

    def diff(self, index: int) -> bytes:
        return patches.readable_diff(self._scratch, *self._commits[index])

    def create_branches(self, prefix: str) -> list[str]:
        """One for each part, each on top of the one before."""
        names = [f"{prefix}/{name}" for name in self.stack.names]
        create_branches(
            self._git, self._scratch, {name: sha for name, (sha, _) in zip(names, self._commits, strict=True)}
        )
        return names


@contextmanager
def split_change(
    git: Git, base: str, head: str, limits: Limits, cache: Path | None = None
) -> Iterator[Split]:
    """Splits what `head` adds to `base`, from their merge base on. History is indexed in `cache`."""
    commits = read_commits(git, head, exclude=[base])
    if head not in commits:
        raise GitError(f"{head[:10]} adds nothing to {base[:10]}: the base comes first")
    base = git.merge_base(base, head) or base  # unrelated, or too shallow to tell
    with borrowing(git) as scratch:
        pulls = bundled(head, commits)
        drafts = list(replay(scratch, base, pulls)) if pulls else []
        reviewed = commit_drafts(scratch, drafts, base, commits[head])[-1] if drafts else base
        if files := _files(scratch, [(head, reviewed)])[0]:
            context = Context(
                Vocabulary.sample(scratch, base),
                Past.of(read_steps(git, base, cache)),
                telling_commits(git, own_commits(head, commits), limits),
            )
            drafts += plan(read_edits(scratch, files), commits[head].tree, context, limits)
        shas = commit_drafts(scratch, drafts, base, commits[head])
        made = _files(scratch, list(zip(shas, [base, *shas], strict=False)))
        # A bundled PR may turn out to be there already, and `git am` refuses an empty patch.
        kept = {draft: (sha, files) for draft, sha, files in zip(drafts, shas, made, strict=True) if files}
        stack = _stack(base, head, {draft: files for draft, (_, files) in kept.items()}, limits)
        yield Split(stack, git, scratch, list(kept.values()))


def _files(scratch: Git, steps: Sequence[tuple[str, str]]) -> list[list[FileChange]]:
    diffs = dict(read_diffs(scratch, steps))
    if len(diffs) < len(steps):
        raise GitError("this clone lacks the trees of the change")
    return [diffs[head] for head, _ in steps]


def _stack(base: str, head: str, drafts: Mapping[Draft, Sequence[FileChange]], limits: Limits) -> Stack:
    """Counts are git's own, taken from the commits."""
    indices = {draft: index for index, draft in enumerate(drafts)}
    topics = {topic: number for number, topic in enumerate(dict.fromkeys(draft.topic for draft in drafts))}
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
