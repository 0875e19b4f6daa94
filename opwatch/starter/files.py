"""The two files that `opwatch init` leaves, and never replaces unasked."""

import itertools
import json
from pathlib import Path

from opcheck.core.errors import BadInput

SETTINGS = "opwatch.toml"
ADAPTER = "opwatch_adapter.py"


def settings_text(import_from: str, build: str) -> str:
    lines = [
        "# Opwatch reads this only where --config names it, and never from a commit.",
        f"adapter = {_string(ADAPTER)}",
        f"import_from = {_string(import_from)}",
        f"build = {_string(build)}" if build else '# build = "make"    # if it has compiled parts',
        '# env = { NAME = "value" }    # for the build and the framework',
        "\n# [variants.cuda]    # to run on a GPU too, once the adapter's setup() allows it",
    ]
    return "\n".join(lines) + "\n"


def write(path: Path, text: str) -> str:
    """Returns what it did, in words. A file that is in the way is moved aside."""
    moved = ""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if is_there(path):
            names = (path.with_name(f"{path.name}.old{number or ''}") for number in itertools.count())
            moved = (
                f", and kept the old one as {path.rename(next(itertools.filterfalse(is_there, names))).name}"
            )
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}; --output names another folder") from None
    return f"Wrote {path}{moved}."


def is_there(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
