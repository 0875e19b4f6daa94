"""What a change's commits say of its parts: the pull requests to replay, and the files that go together."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from changes.commits import Commit
from changes.diffs import SUBMODULE_MODE, FileChange, read_diffs
from changes.git import Git, GitError, text
from changes.history import Change
from changes.split.drafts import Draft, Entry, Topic
from changes.split.edits import NO_MODE
from changes.split.past import changed_paths
from changes.split.scratch import blob_sizes
from changes.split.stack import Kind, Limits
from changes.trees import listing

_AFTERTHOUGHT = re.compile(
    r"(fixup|squash|amend)!|\b(wip|typos?|lint|format|style|review|comments?|conflicts?|ci|pre-commit)\b",
    re.IGNORECASE,
)
_FEWEST_WORDS = 3


def replay(scratch: Git, base: str, pulls: Sequence[Change]) -> Iterator[Draft]:
    """Each PR on top of the one before. A file in which it conflicts is left to count as new."""
    rows = (row.partition(b"\t") for row in listing(scratch, base).split(b"\0")[:-1])
    state: dict[bytes, Entry | None] = {
        path: (info[:6].decode(), info.split()[2].decode()) for info, _, path in rows
    }
    by_head = {pull.head.sha: pull for pull in pulls}
    for sha, files in read_diffs(scratch, [(pull.head.sha, pull.base) for pull in pulls]):
        pull = by_head[sha]
        in_line = pull.base == base
        present = blob_sizes(scratch, (blob for file in files for blob in file.blobs))
        entries: dict[bytes, Entry | None] = {}
        left = 0
        for file in files:
            if (in_line or all(blob in present for blob in file.blobs)) and (
                made := _applied(scratch, file, state)
            ):
                entries |= made
            else:
                left += 1
        state |= entries
        base = sha if in_line else ""
        if entries:
            rest = f" {left} of its files differ here already, and are left out." if left else ""
            yield Draft(
                title=f"{pull.title} (#{pull.pull_request})",
                kind=Kind.MERGED,
                topic=Topic(f"#{pull.pull_request}"),
                reason=f"Already reviewed as #{pull.pull_request}.{rest}",
                excuse="It was reviewed and merged as one pull request.",
                entries={} if in_line else entries,
                tree=pull.head.tree if in_line else None,
                pull_request=pull.pull_request,
                origin=pull.head,
            )


def _applied(
    scratch: Git, file: FileChange, state: Mapping[bytes, Entry | None]
) -> dict[bytes, Entry | None]:
    old, new = (None if side[0] == NO_MODE else side for side in zip(file.modes, file.objects, strict=True))
    source = file.raw_old_path or file.raw_path
    ours = state.get(source)
    if ours == old:
        return {source: None, file.raw_path: new}
    if ours and old and new and ours != new and SUBMODULE_MODE not in (ours[0], *file.modes):
        merged = _merged(scratch, ours[1], *file.objects)
        return {} if merged is None else {source: None, file.raw_path: (new[0], merged)}
    return {}


def _merged(scratch: Git, *sides: str | bytes) -> bytes | None:
    """Ours, the ancestor and theirs, each a blob's name or its content."""
    stored = scratch.contents(side for side in sides if isinstance(side, str))
    with TemporaryDirectory() as folder:
        paths = [Path(folder) / name for name in ("ours", "ancestor", "theirs")]
        try:
            for path, side in zip(paths, sides, strict=True):
                path.write_bytes(stored[side] if isinstance(side, str) else side)
            return scratch("merge-file", "--stdout", *map(str, paths))
        except (KeyError, GitError):  # a blob is missing, is binary, or conflicts
            return None


def telling_commits(git: Git, commits: Mapping[str, Commit], limits: Limits) -> list[set[str]]:
    """For each small commit whose subject says what it does, the files that no other such commit changes."""
    shas = [
        sha
        for sha, commit in commits.items()
        if len(commit.parents) == 1
        and (len(commit.subject.split()) >= _FEWEST_WORDS or not commit.subject.isascii())
        and not _AFTERTHOUGHT.search(commit.subject)
    ]
    if len(shas) < 2:
        return []
    touched = [set(map(text, paths)) for *_, paths in changed_paths(git, shas) if len(paths) < limits.files]
    counts = Counter(path for paths in touched for path in paths)
    return [{path for path in paths if counts[path] == 1} for paths in touched]
