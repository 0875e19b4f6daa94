"""A test stays, but its assertions are commented out or all removed.

It leaves alone a test that loses only some of its assertions, or whose helper still asserts.
"""

import re
from collections.abc import Iterator

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.sharing import shared
from changes.triage.silenced import silenced, still_silenced, subject_of
from changes.triage.source import Source
from changes.triage.suites import ASSERTION, TEST_HEADER, is_empty, tests_in
from changes.triage.wording import quoted

RULE = "disabled-assertion"

_HINT = re.compile(r"\b(except|pass|return)\b")
_VACUOUS = re.compile(r"(assert|self\.assertTrue|(ASSERT|EXPECT)_TRUE)\W*([Tt]rue|1)\W*$")
_SWALLOWS = re.compile(r"except\s*(\(?\s*(AssertionError|Exception|BaseException)\b[^:]*)?:")
_CALL = re.compile(r"(\w+)\(")


def find(change: Change) -> Iterator[Finding]:
    explained = set()
    for block in silenced(change):
        file = block.file
        if file.is_test and (line := block.first(ASSERTION)) and not block.first(TEST_HEADER):
            explained.add((file, _definition_above(file.new, line.number)))
            yield Finding(
                RULE,
                file.path,
                line.number,
                f"An assertion is commented out: {quoted(line.code)}. Restore it, or say why it fails.",
                f"断言被注释掉了：{quoted(line.code)}。请恢复，或说明它为何不再成立。",
                subject_of(file.new, line),
                68,
                len(block.lines),
            )
    for file in change.files:
        if file.is_test and file.old.text and (ASSERTION.search(file.removed) or _HINT.search(file.added)):
            yield from (finding for finding in _gutted(file) if (file, finding.subject) not in explained)


def _definition_above(source: Source, line: int) -> str:
    """A comment that ends a Python function is outside its last statement."""
    statement = source.outline.before(source.span_of(line).start)
    return statement.scope if statement else ""


def stands(finding: Finding, later: Later) -> bool:
    if " " in finding.subject:
        return still_silenced(finding, later)
    source = later.successor(finding)
    test = tests_in(source).get(finding.subject)
    return not (test and _asserts(source, test))


def _gutted(file: File) -> Iterator[Finding]:
    before, after = tests_in(file.old), tests_in(file.new)
    arrived = {test.name for name, test in after.items() if name not in before}
    for name, test in after.items():
        if test.kind == "class" or not (old := before.get(name)) or _asserts(file.new, test):
            continue
        if test.name in arrived if is_empty(file.new, test) else arrived:
            continue  # it is left to a subclass, or split
        emptied = is_empty(file.new, test) and not is_empty(file.old, old)
        calls, had = (
            set(_CALL.findall(source.whole(each))) for source, each in ((file.new, test), (file.old, old))
        )
        # A helper that it now calls may assert for it, and one in its file is known to.
        lost = _asserts(file.old, old) and calls <= had | {"print", "assertTrue"}
        if emptied or (lost and _asserting(file.new).isdisjoint(calls - {test.name})):
            yield Finding(
                RULE,
                file.path,
                file.new.line_at(test.start),
                f"{quoted(name)} no longer asserts anything. Restore its assertions, or remove the test.",
                f"{quoted(name)} 不再有任何断言。请恢复断言，或删除该测试。",
                name,
                66,
            )


@shared
def _asserting(source: Source) -> set[str]:
    """The functions that assert, or that call one which does."""
    functions = [each for each in source.outline.statements if each.kind == "def"]
    direct = {each.name for each in functions if _asserts(source, each)}
    return direct | {
        each.name for each in functions if direct.intersection(_CALL.findall(source.whole(each)))
    }


def _asserts(source: Source, test: Statement) -> bool:
    for statement in test.descendants() if test.children else [test]:
        code = source.code[statement.start : statement.end]
        checks = ASSERTION.search(code) or code.startswith("raise")
        if checks and not _VACUOUS.match(code) and not _is_swallowed(source, statement):
            return True
    return False


def _is_swallowed(source: Source, statement: Statement) -> bool:
    for outer in statement.ancestors():
        if source.said(outer) == "try:" and (handler := _after(source, outer)):
            handling = source.code[handler.start : handler.stop]
            if _SWALLOWS.match(handling) and not (ASSERTION.search(handling) or "raise" in handling):
                return True
    return False


def _after(source: Source, block: Statement) -> Statement | None:
    following = re.compile(r"\S").search(source.code, block.stop)
    return source.outline.at(following.start()) if following else None
