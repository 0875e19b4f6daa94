"""The code that a change edits, in the pieces that are told apart when it runs."""

import re
from collections import defaultdict
from enum import StrEnum

from pydantic import BaseModel

from opcheck.core.trace import Watch, WatchedFile
from opcheck.naming import TEST_PATH
from opcheck.registry.inventory import INERT

_ASIDE = re.compile(r"^(extra|scripts|tools)/|(^|/)setup\.py$")
_COMPILED = re.compile(r"\.(c|cc|cpp|cu|cuh|cxx|h|hip|hpp|inl|kps|metal|mm|pyx|rs|xpu)$")
_DATA = re.compile(r"\.(cmake|in|json|td|ya?ml)$|(^|/)CMakeLists\.txt$")


class Kind(StrEnum):
    PYTHON = "python"
    COMPILED = "compiled"
    UNTRACED = "untraced"
    """Code that nothing can watch."""
    AT_IMPORT = "at_import"
    GONE = "gone"
    """Removed whole, or no code: a table, a build file, a file that only moved."""


class Piece(BaseModel, frozen=True):
    """Some edited lines, or with none a whole file. They have run when any of `probes` has."""

    path: str
    kind: Kind
    name: str = ""
    added: list[int] = []
    removed: list[int] = []
    """Numbered as in the old file."""
    probes: list[tuple[str, int]] = []


class Plan(BaseModel, frozen=True):
    pieces: list[Piece] = []
    digests: dict[str, str] = {}
    """Of each file that has a probe."""

    @property
    def compiled(self) -> list[str]:
        return [piece.path for piece in self.pieces if piece.kind is Kind.COMPILED]

    @property
    def watch(self) -> Watch:
        lines = defaultdict(set)
        for path, line in (probe for piece in self.pieces for probe in piece.probes):
            lines[path].add(line)
        files = (WatchedFile(path, self.digests[path], tuple(sorted(lines[path]))) for path in sorted(lines))
        return Watch(tuple(files), kernels=bool(self.compiled))


def kind_of(path: str, *, submodule: bool = False) -> Kind | None:
    """None for a file that is no part of the framework's source."""
    if INERT.search(path) or TEST_PATH.search(path) or _ASIDE.search(path):
        return None
    if submodule:
        return Kind.UNTRACED
    if path.endswith(".py"):
        return Kind.PYTHON
    return Kind.COMPILED if _COMPILED.search(path) else Kind.GONE if _DATA.search(path) else None
