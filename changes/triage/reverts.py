"""The commits that a change says it undoes."""

from collections.abc import Collection

from changes.commits import read_commits
from changes.git import Git
from changes.reverts import opens_with_revert, reverted_shas

_MOST_REVERTED = 10
_SEARCHED_COMMITS = 2000


def reverted(git: Git, base: str, head: str, paths: Collection[str]) -> list[str]:
    """Only commits of `base`: what a change does and undoes itself is not in its diff."""
    commits = read_commits(git, head, exclude=[base]).values()
    named = [sha for commit in commits for sha in reverted_shas(commit.body)][:_MOST_REVERTED]
    found = [sha for sha in map(git.resolve, named) if sha and git.merge_base(sha, base) == sha]
    if found or not any(opens_with_revert(commit.subject) for commit in commits):
        return list(dict.fromkeys(found))
    # It does not say what it reverts, or names a commit that was squashed: the files' last edits, then.
    edge = git.resolve(f"{base}~{_SEARCHED_COMMITS}")
    return git.words(
        "log", "--first-parent", f"-{_MOST_REVERTED}", "--format=%H", f"{edge}..{base}" if edge else base,
        "--", *(f":(top,literal){path}" for path in paths),
    )  # fmt: skip
