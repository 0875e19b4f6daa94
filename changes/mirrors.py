"""Writing to a mirror in such a way that a full disk leaves it usable."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from changes.git import Git, NoRoom, run_git


def ensure_mirror(git: Git) -> None:
    """It gets its name only when it is whole."""
    if git.directory.exists():
        return
    git.directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=git.directory.parent) as scratch:
        run_git("init", "--quiet", "--bare", str(fresh := Path(scratch, "fresh")))
        try:
            fresh.rename(git.directory)
        except OSError:
            if not git.directory.exists():  # else another process was quicker
                raise


@contextmanager
def fetching_into(git: Git) -> Iterator[None]:
    """Git would leave the pack that did not fit for two weeks, and with it the disk full."""
    try:
        yield
    except NoRoom:
        for unfinished in git.directory.glob("objects/*/tmp_*"):
            unfinished.unlink(missing_ok=True)
        raise
