"""The settings, the adapter and the op file as the base has them. The checkout's are the pull request's."""

import posixpath
from pathlib import Path

from changes.git import Git, lines, text
from dashboard.config import load_config
from opcheck.core.errors import BadInput


def copy_settings(git: Git, base: str, path: str, into: Path) -> Path:
    """The three keep their places among each other. Gives the settings' copy."""
    settings = _copy(git, base, path, into)
    config = load_config("custom", text(settings.read_bytes()).removeprefix("\ufeff"))
    for named in filter(None, (config.adapter, config.ops_file)):
        _copy(git, base, posixpath.join(posixpath.dirname(path), named), into, typed=named)
    return settings


def _copy(git: Git, base: str, path: str, into: Path, typed: str = "") -> Path:
    inside = posixpath.normpath(path)
    if (typed or path).startswith(("/", "~")) or inside.split("/")[0] == ".." or not inside.isprintable():
        raise BadInput(f"{typed or path!r} must be a path inside the repository, to be read from the base")
    answer = git("cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=lines([f"{base}:{inside}"]))
    kind, _, content = answer.partition(b"\n")
    if kind != b"blob":
        raise BadInput(f"the base has no file {inside!r}. Settings take effect once they are merged")
    (copy := into / inside).parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(content.removesuffix(b"\n"))
    return copy
