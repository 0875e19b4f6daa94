"""A branch as a list of changes: one for each step of its first-parent line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from changes.commits import Commit, read_commits
from changes.git import Git, GitError

_MERGED_PULL = re.compile(r"Merge pull request #([1-9]\d{0,8})\b", re.ASCII)
_SQUASHED_PULL = re.compile(r"\(#([1-9]\d{0,8})\)", re.ASCII)
# As ghstack, Meta's importer and Node's landing tool write it.
_RESOLVED_PULL = re.compile(
    r"^(?:pull[ -]request(?:[ -]resolved)?|pr-url):[ \t]*https?://[^/\s]+/[^/\s]+/([^/\s]+)/pull/([1-9]\d{0,8})\b",
    re.ASCII | re.IGNORECASE | re.MULTILINE,
)
# The number inside the quotes belongs to the PR that is undone or redone.
_QUOTED_SUBJECT = re.compile(r'(Revert|Reapply|Reland) ".*"', re.IGNORECASE)


class Kind(StrEnum):
    SQUASH = "squash"
    MERGE = "merge"
    PUSH = "push"
    RANGE = "range"
    """Not a step of a branch: some commits, and the base that they were built on."""


@dataclass(frozen=True, slots=True)
class Change:
    """`commits` are those that the step brings to the branch, ending with `head`."""

    head: Commit
    commits: tuple[Commit, ...]
    base: str
    """Empty for a first commit, and at the edge of a shallow clone."""
    merged: bool = True
    project: str = ""
    """The repository's name on its forge, if that is known."""

    @property
    def pull_request(self) -> int | None:
        """The subject of a commit that nobody merged proves nothing."""
        return merged_pull(self.head, self.project) if self.merged else None

    @property
    def kind(self) -> Kind:
        if self.base != self.head.first_parent:
            return Kind.RANGE
        if len(self.head.parents) > 1:
            return Kind.MERGE
        return Kind.SQUASH if self.pull_request else Kind.PUSH

    @property
    def title(self) -> str:
        subject, body = self.head.subject, self.head.body
        if _MERGED_PULL.match(subject):
            return body.splitlines()[0] if body else subject
        return subject.removesuffix(f"(#{self.pull_request})").strip() or subject

    @property
    def author(self) -> str:
        """Who wrote it: a merge commit names whoever pressed the button, so ask the work that it brings."""
        merged = self.head.parents[1:2]
        return next((each for each in self.commits if each.sha in merged), self.head).author.name


def pull_request_number(subject: str) -> int | None:
    """The PR that a commit with this subject merged. A backport names the original first and itself last."""
    if merged := _MERGED_PULL.match(subject):
        return int(merged[1])
    quoted = _QUOTED_SUBJECT.match(subject)
    numbers = _SQUASHED_PULL.findall(subject, quoted.end() if quoted else 0)
    return int(numbers[-1]) if numbers else None


def merged_pull(commit: Commit, project: str = "") -> int | None:
    """The PR that its subject names, or else the one that a merge bot's trailer does."""
    return pull_request_number(commit.subject) or resolved_pull(commit.body, project)


def resolved_pull(body: str, project: str = "") -> int | None:
    """A commit that is mirrored from another project names that one's PR. A fork keeps the project's name."""
    found = _RESOLVED_PULL.findall(body)
    numbers = [int(number) for name, number in found if project.lower() in ("", name.lower())]
    return numbers[-1] if numbers else None


def first_parent_line(git: Git, tip: str, *, after: str | None = None) -> list[str]:
    """Oldest first."""
    return git.words("rev-list", "--first-parent", "--reverse", f"{after}..{tip}" if after else tip, "--")


def resolve_range(git: Git, typed: str, tips: Mapping[str, str]) -> list[str]:
    """The heads of the changes in `A..B`, oldest first. A name in `tips` stands for that commit."""
    start, dots, end = typed.partition("..")
    if not (start and dots and end) or end.startswith("."):
        raise GitError(f"not a range of the form A..B: {typed!r}")
    heads = first_parent_line(git, _commit_named(git, end, tips), after=_commit_named(git, start, tips))
    if not heads:
        raise GitError(f"no change in {typed}: the older commit comes first")
    return heads


def _commit_named(git: Git, revision: str, tips: Mapping[str, str]) -> str:
    name = re.split("[~^]", revision)[0]
    if sha := git.resolve(tips.get(name, name) + revision.removeprefix(name)):
        return sha
    raise GitError(f"no such commit: {revision!r}")


def group_into_changes(line: Iterable[str], commits: Mapping[str, Commit]) -> Iterator[Change]:
    """Give each of `commits` to the first step of `line` that reaches it."""
    unclaimed = dict(commits)
    for sha in line:
        head = unclaimed.pop(sha)
        brought = []
        reached = list(head.parents[1:])
        while reached:
            if commit := unclaimed.pop(reached.pop(), None):
                brought.append(commit)
                reached.extend(commit.parents)
        brought.reverse()  # parents first, where times tie
        yield Change(head, (*sorted(brought, key=lambda each: each.committed_at), head), head.first_parent)


def change_between(git: Git, base: str, head: str) -> Change:
    """What `head` adds to `base`, wherever they stand."""
    commits = read_commits(git, head, exclude=[base])
    if head not in commits:
        raise GitError(f"{head[:10]} adds nothing to {base[:10]}")
    return Change(commits[head], tuple(reversed(commits.values())), base, merged=False)


def bundled(head: str, commits: Mapping[str, Commit]) -> list[Change]:
    """The merged PRs among a change's `commits`, oldest first; none unless there are two or more."""
    return _tell_apart(head, commits)[0]


def own_commits(head: str, commits: Mapping[str, Commit]) -> dict[str, Commit]:
    """A change's `commits`, less the PRs that it bundles and the commits that those merged."""
    return _tell_apart(head, commits)[1]


def _tell_apart(head: str, commits: Mapping[str, Commit]) -> tuple[list[Change], dict[str, Commit]]:
    found: dict[str, Commit] = {}
    seen = set()
    pending = [(head, False)]
    while pending:
        sha, parents_done = pending.pop()
        if sha not in commits or (sha in seen and not parents_done):
            continue
        seen.add(sha)
        commit = commits[sha]
        # A change that is one merge has a number of its own, and the question is what it brings.
        whole_change = sha == head and commit.first_parent not in commits
        is_pull = bool(commit.parents and merged_pull(commit)) and not whole_change
        if not parents_done:
            parents = commit.parents[:1] if is_pull else commit.parents
            pending += [(sha, True), *((parent, False) for parent in reversed(parents))]
        elif is_pull:
            found[sha] = commit
    pulls = [Change(commit, (commit,), commit.first_parent) for commit in found.values()]
    if len({pull.pull_request for pull in pulls}) < 2:
        return [], dict(commits)
    return pulls, {sha: commit for sha, commit in commits.items() if sha in seen and sha not in found}
