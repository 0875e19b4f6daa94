"""A throwaway repository that borrows a clone's objects, so that splitting writes nothing to the clone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from changes.git import Git, lines, run_git


@contextmanager
def borrowing(git: Git) -> Iterator[Git]:
    """It has none of the clone's settings or attributes either, so every clone gives the same diffs."""
    [object_format] = git.words("rev-parse", "--show-object-format")
    objects = git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    with TemporaryDirectory(prefix="opwatch-split-") as folder:
        run_git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", folder)
        (Path(folder) / "objects/info/alternates").write_bytes(objects)
        yield Git(Path(folder))


def blob_sizes(scratch: Git, blobs: Iterable[str]) -> dict[str, int]:
    """Those that the clone lacks are left out."""
    answers = scratch.words("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=lines(blobs))
    return {sha: int(size) for sha, size in zip(answers[::2], answers[1::2], strict=True) if size.isdigit()}
