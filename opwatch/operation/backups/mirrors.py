"""The server's git mirrors. They hold heads that were pushed over, which their source no longer has."""

import tempfile
from pathlib import Path
from zipfile import ZIP_STORED, ZipFile

from changes.git import Git, run_git


def write(mirror: Path, archive: ZipFile) -> bool:
    """False where it holds nothing yet. A bundle is whole even while a fetch goes on."""
    git = Git(mirror)
    if not git("for-each-ref", "--count=1"):
        return False
    with tempfile.TemporaryDirectory(dir=mirror.parent) as scratch:
        bundle = Path(scratch, "bundle")
        git("bundle", "create", "--quiet", str(bundle), "--glob=refs/*")
        archive.write(bundle, f"mirrors/{mirror.name}/bundle", ZIP_STORED)
    archive.writestr(f"mirrors/{mirror.name}/shallow", "".join(f"{sha}\n" for sha in git.shallow_boundary()))
    return True


def read(mirror: Path, archive: ZipFile) -> None:
    run_git("init", "--quiet", "--bare", str(mirror))
    if boundary := archive.read(f"mirrors/{mirror.name}/shallow"):
        (mirror / "shallow").write_bytes(boundary)
    _fetch(mirror, archive, "refs/*")


def add_kept_heads(mirror: Path, archive: ZipFile) -> None:
    """To a mirror that is there already, but may have been fetched anew. The source has all the rest."""
    _fetch(mirror, archive, "refs/kept/*")


def _fetch(mirror: Path, archive: ZipFile, refs: str) -> None:
    with tempfile.TemporaryDirectory(dir=mirror.parent) as scratch:
        bundle = archive.extract(f"mirrors/{mirror.name}/bundle", scratch)
        Git(mirror)("fetch", "--quiet", "--no-tags", bundle, f"{refs}:{refs}", online=True)
