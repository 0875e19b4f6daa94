"""The commits that a command's revisions stand for."""

from changes.git import Git, GitError


def fork_point(git: Git, base: str, head: str) -> str:
    """What `head` is compared with: all that `base` has gained since they parted is none of its doing."""
    fork = git.merge_base(base, head)
    return fork if fork and fork != head else base


def commit_named(git: Git, revision: str) -> str:
    if sha := git.resolve(revision):
        return sha
    raise GitError(f"no such commit: {revision!r}")
