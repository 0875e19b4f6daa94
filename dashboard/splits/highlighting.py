"""A diff as rows of a table, with its code coloured."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, groupby
from posixpath import basename

from django.utils.safestring import mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from changes.git import text

LONGEST_LINE = 1000
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_CODE = {" ": "same", "+": "added", "-": "deleted"}
_PLUMBING = ("index ", "--- ", "+++ ", "similarity index ", "rename to ")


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
    path, in_hunk = "", False
    old = new = count()
    for line in text(diff).split("\n")[:-1]:
        if line.startswith("diff --git "):
            names = line.removeprefix("diff --git ")
            path, in_hunk = paths.get(names, names), False  # a name that git quotes is shown so
            yield Row("file", path, path)
        elif hunk := _HUNK.match(line):
            old, new, in_hunk = count(int(hunk[1])), count(int(hunk[2])), True
            yield Row("hunk", path, line)
        elif in_hunk and (kind := _CODE.get(line[:1])):
            code = line[1:LONGEST_LINE].replace("\r", "␍") + "…" * (len(line) > LONGEST_LINE)
            yield Row(
                kind,
                path,
                code,
                None if kind == "added" else next(old),
                None if kind == "deleted" else next(new),
            )
        elif not line.startswith(_PLUMBING):
            yield Row("note", path, line.removeprefix("\\ "))


def coloured(page: Sequence[Row]) -> Iterator[Row]:
    """Each side of a hunk is read as a whole, so a comment or a string may span lines."""
    for is_code, run in groupby(page, lambda row: row.kind in _CODE.values()):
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
    html = highlight(source, _lexer(basename(side[0].path)), HtmlFormatter(nowrap=True))
    yield from map(mark_safe, html.split("\n"))


@lru_cache(1024)
def _lexer(name: str) -> Lexer:
    # Pygments takes .h for C, or for Objective-C.
    lexer = find_lexer_class_for_filename(re.sub(r"\.(h|cu|cuh|hip|kps)$", ".cpp", name)) or TextLexer
    return lexer(stripnl=False)
