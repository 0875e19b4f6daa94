"""Repositories that Opwatch made in its home. Unlike a mirror, they have no source to be fetched from."""

from pathlib import Path
from zipfile import ZipFile

NAMES = ("sample",)


def write(folder: Path, archive: ZipFile) -> None:
    """File by file, since nothing writes to it once it is made. Git needs its empty folders too."""
    for path in [folder, *sorted(folder.rglob("*"))]:
        archive.write(path, f"home/{path.relative_to(folder.parent)}")


def read(name: str, archive: ZipFile, scratch: Path) -> Path:
    """Where it now lies, under `scratch`."""
    archive.getinfo(top := f"home/{name}/")
    for member in archive.infolist():
        if member.filename.startswith(top):
            Path(archive.extract(member, scratch)).chmod(member.external_attr >> 16 & 0o755 | 0o600)
    return scratch / top
