"""Code is commented out rather than removed.

Telling code from prose is guesswork, so a line counts only if it ran before the change. The exception is a
whole statement that locks, synchronises or checks, which is worth a look even in new code.

It reports a line that is now in a comment, a lone string, `#if 0` or `if (false)`. It leaves alone other
comments in new code, however much they look like code.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.places import is_library
from changes.triage.silenced import Line, Silenced, commented_lines, silenced, still_silenced, subject_of
from changes.triage.source import Language, squeezed
from changes.triage.suites import ASSERTION, TEST_HEADER
from changes.triage.wording import quoted

RULE = "commented-out-code"


class Kind(NamedTuple):
    weight: int
    name: str
    name_zh: str
    sign: str = ""


_SAFEGUARDS = (
    Kind(100, "A lock", "锁",
         r"(?<![a-zA-Z])(un|rd|wr|spin|rw)?lock(?![a-z])|Lock|Unlock|[mM]utex|\.acquire\("),
    Kind(95, "A synchronisation", "同步",
         r"(?<![aA])[sS]ync(?!_?[bB]atch)\w*\(|((?<![a-zA-Z])wait|Wait|[bB]arrier|fence)\w*\(|\.join\(\)"),
    Kind(90, "A check", "检查",
         r"ENFORCE|CHECK|THROW|ASSERT|\b(assert|raise|throw)\b|(Check|(?<![a-z])(check|validate))\w*\("),
)  # fmt: skip
_CODE = Kind(45, "Code", "代码")
_OUTPUT = re.compile(r"\w*LOG\w*\(|(std::)?(cout|cerr)|f?printf?\(|(\w*[._])?log(ger|ging)?\.\w+\(|<<")
_WHOLE_SAFEGUARD = re.compile(
    r"(std::)?(lock_guard|unique_lock|scoped_lock)\b.*\);$|(PADDLE_ENFORCE|TORCH_CHECK|CHECK)\w*\((.*[,;])?$"
    r"|[\w.:>-]*(sync(threads|warp)|[sS]ynchronize|[bB]arrier|[.>](Wait|lock|acquire))\([^()]*(\(\))?\);?$"
)
_SAFEGUARD_HINT = re.compile(r"(//|#) *[\w.:>-]*(lock|ENFORCE|CHECK|ync|arrier|Wait|acquire)")

stands = still_silenced


def find(change: Change) -> Iterator[Finding]:
    blocks = silenced(change)
    for block in blocks:
        about_tests = (
            block.file.language is Language.CMAKE or block.first(ASSERTION) or block.first(TEST_HEADER)
        )
        if not (block.file.is_test and about_tests):  # those have rules of their own
            yield _once_live(block)
    known = {(block.file, line.number) for block in blocks for line in block.lines}
    born_dead = [(file, line) for file in change.files for line in _dead_safeguards(file)]
    removed = {
        squeezed(line).strip("/#\r")
        for file in change.files
        if born_dead
        for line in file.removed.split("\n")
    }
    for file, line in born_dead:
        if (file, line.number) not in known and squeezed(line.code) not in removed:
            kind = _safeguard_in(line) or _CODE
            yield _finding(file, line, kind, kind.weight // 2)


def _once_live(block: Silenced) -> Finding:
    acting = [line for line in block.lines if not _OUTPUT.match(line.code)]
    replaced = set(map(_safeguard_in, _added_beside(block)))
    safeguards = [(kind, line) for line in acting if (kind := _safeguard_in(line)) and kind not in replaced]
    kind, line = max(
        safeguards, key=lambda each: each[0].weight, default=(_CODE, block.first() or block.lines[0])
    )
    matters = acting and is_library(block.file.path)
    return _finding(block.file, line, kind, kind.weight if matters else kind.weight // 2, len(block.lines))


def _added_beside(block: Silenced) -> Iterator[Line]:
    """What may take its place, as one kind of check takes another's."""
    source = block.file.new
    for number in filter(block.file.adding, (block.lines[0].number - 1, block.lines[-1].number + 1)):
        yield Line(number, source.bare[slice(*source.span_of(number))][:1000])


def _safeguard_in(line: Line) -> Kind | None:
    code = re.sub(r'"[^"]*"', "", line.code)
    return next((kind for kind in _SAFEGUARDS if re.search(kind.sign, code)), None)


def _dead_safeguards(file: File) -> Iterator[Line]:
    """One that follows another comment may be its example, and one outside a function shows a usage."""
    if not (is_library(file.path) and _SAFEGUARD_HINT.search(file.added)):
        return
    for previous, line in pairwise([Line(-1, ""), *commented_lines(file.new)]):
        if (
            file.adding(line.number)
            and line.number > previous.number + 1
            and _WHOLE_SAFEGUARD.match(line.code)
        ):
            span = file.new.span_of(line.number)
            function = file.new.definition_at(span.end)
            if function and function.kind == "def" and not file.new.bare[slice(*span)].strip():
                yield line


def _finding(file: File, line: Line, kind: Kind, weight: int, extent: int = 1) -> Finding:
    code = quoted(line.code)
    why, why_zh = (" and say why that is safe", "并说明原因") if kind.sign else ("", "")
    return Finding(
        RULE,
        file.path,
        line.number,
        f"{kind.name} is commented out: {code}. Restore it, or remove it{why}.",
        f"{kind.name_zh}被注释掉了：{code}。请恢复，或删除{why_zh}。",
        subject_of(file.new, line),
        weight,
        extent,
    )
