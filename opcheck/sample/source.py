"""minigrad's source, whole and right or with parts left out and edits made."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).with_name("minigrad")


@dataclass(frozen=True)
class Edit:
    module: str
    old: str
    new: str


def source(edits: Iterable[Edit] = (), without: Collection[str] = ()) -> dict[str, str]:
    """The text of each file, by its path in a repository."""
    modules = {
        path.stem: path.read_text("utf-8") for path in PACKAGE.glob("*.py") if path.stem not in without
    }
    for module in without:
        modules["__init__"] = re.sub(rf"from \.{module} import .*\n", "", modules["__init__"])
    for edit in edits:
        if edit.module not in without:
            if modules[edit.module].count(edit.old) != 1:
                raise ValueError(f"{edit.module}.py does not hold {edit.old!r} exactly once")
            modules[edit.module] = modules[edit.module].replace(edit.old, edit.new)
    return {f"{PACKAGE.name}/{module}.py": text for module, text in modules.items()}


def write(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
