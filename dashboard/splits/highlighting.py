"""A diff as rows of a table, with its code coloured."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from posixpath import basename

from django.utils.safestring import mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from changes.git import text
from changes.hunks import parse_patch

LONGEST_LINE = 1000
_CODE = ("same", "added", "deleted")
_PLUMBING = ("index ", "--- ", "+++ ", "similarity index ", "rename to ")
_FORMATTER = HtmlFormatter(nowrap=True)
_BY_ENDING = re.compile(r".+(\.(?:py|c|cc|cpp|h|cu|cuh|cmake|json|md|sh|ya?ml))$")
"""Finding a name's lexer takes milliseconds, and for these the ending decides."""


@dataclass(frozen=True, slots=True)
class Row:
    kind: str
    """file, note, hunk, same, added or deleted."""
    path: str
    text: str
    old: int | None = None
    new: int | None = None


def rows(diff: bytes, files: Sequence[Mapping[str, str]]) -> Iterator[Row]:
    paths = {f"a/{file['old_path'] or file['path']} b/{file['path']}": file["path"] for file in files}
    for file in parse_patch(diff):
        path = paths.get(text(file.names), text(file.names))  # a name that git quotes is shown so
        yield Row("file", path, path)
        notes = text(file.header).split("\n")[:-1]
        yield from (Row("note", path, note) for note in notes if not note.startswith(_PLUMBING))
        for hunk in file.hunks:
            yield Row("hunk", path, text(hunk.header))
            for raw, old, new in hunk.lines():
                kind = "same" if old and new else "deleted" if old else "added" if new else "note"
                line = text(raw)
                code = line[: LONGEST_LINE - 1].replace("\r", "␍") + "…" * (len(line) >= LONGEST_LINE)
                yield Row(kind, path, code, old, new)


def coloured(page: Sequence[Row]) -> Iterator[Row]:
    """Each side of a hunk is read as a whole, so a comment or a string may span lines."""
    for is_code, run in groupby(page, lambda row: row.kind in _CODE):
        hunk = list(run)
        if not is_code:
            yield from hunk
            continue
        old, new = (_as_html([row for row in hunk if row.kind != absent]) for absent in ("added", "deleted"))
        for row in hunk:
            before = next(old) if row.kind != "added" else ""
            yield replace(row, text=before if row.kind == "deleted" else next(new))


def _as_html(side: Sequence[Row]) -> Iterator[str]:
    source = "".join(f"{row.text}\n" for row in side)
    html = highlight(source, _lexer(_BY_ENDING.sub(r"file\1", basename(side[0].path))), _FORMATTER)
    yield from map(mark_safe, html.split("\n"))


@lru_cache(1024)
def _lexer(name: str) -> Lexer:
    # Pygments takes .h for C, or for Objective-C.
    lexer = find_lexer_class_for_filename(re.sub(r"\.(h|cu|cuh|hip|kps)$", ".cpp", name)) or TextLexer
    return lexer(stripnl=False)
