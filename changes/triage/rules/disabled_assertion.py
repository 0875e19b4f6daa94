"""A test stays, but its assertions are commented out or all removed."""

import re
from collections.abc import Iterator

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.silenced import silenced, still_silenced, subject_of
from changes.triage.source import Source
from changes.triage.suites import ASSERTION, TEST_HEADER, is_empty, tests_in
from changes.triage.wording import quoted

RULE = "disabled-assertion"

_VACUOUS = re.compile(r"(assert|self\.assertTrue|(ASSERT|EXPECT)_TRUE)\W*([Tt]rue|1)\W*$")
_SWALLOWS = re.compile(r"except\s*(\(?\s*(AssertionError|Exception|BaseException)\b[^:]*)?:")
_CALL = re.compile(r"(\w+)\(")


def find(change: Change) -> Iterator[Finding]:
    reported = set()
    for block in change.shared(silenced):
        source = block.file.new
        if block.file.is_test and (found := block.first(ASSERTION)) and not block.first(TEST_HEADER):
            line, code = found
            scope = source.scope_at(block.file.new.span_of(line).end)
            was_in = block.file.old.scope_at(block.file.old.code.find(code[:40]))
            reported |= {(block.file, scope), (block.file, was_in)}
            yield Finding(
                RULE,
                source.path,
                line,
                f"An assertion is commented out: {quoted(code)}. Restore it, or say why it no longer holds.",
                f"断言被注释掉了：{quoted(code)}。请恢复，或说明它为何不再成立。",
                f"{scope} {subject_of(code)}",
                68,
            )
    for file in change.files:
        if (
            file.is_test
            and file.old.text
            and (ASSERTION.search(file.removed) or "except" in file.added or "pass" in file.added)
        ):
            yield from (finding for finding in _gutted(file) if (file, finding.subject) not in reported)


def stands(finding: Finding, later: Later) -> bool:
    if " " in finding.subject:
        return still_silenced(finding, later)
    source = later.successor(finding)
    test = tests_in(source).get(finding.subject)
    return not (test and _asserts(source, test))


def _gutted(file: File) -> Iterator[Finding]:
    before = tests_in(file.old)
    for name, test in tests_in(file.new).items():
        if test.kind == "class" or not (old := before.get(name)) or _asserts(file.new, test):
            continue
        emptied = is_empty(file.new, test) and not is_empty(file.old, old)
        calls, had = (
            set(_CALL.findall(source.whole(each))) for source, each in ((file.new, test), (file.old, old))
        )
        # A helper that it now calls may assert for it.
        if emptied or (_asserts(file.old, old) and calls <= had | {"print", "assertTrue"}):
            yield Finding(
                RULE,
                file.path,
                file.new.line_at(test.start),
                f"{quoted(name)} no longer asserts anything. Restore its assertions, or remove the test.",
                f"{quoted(name)} 不再有任何断言。请恢复断言，或删除该测试。",
                name,
                66,
            )


def _asserts(source: Source, test: Statement) -> bool:
    for statement in test.children and test.descendants() or [test]:
        code = source.code[statement.start : statement.end]
        if (ASSERTION.search(code) or code.startswith("raise")) and not _VACUOUS.match(code):
            if not _is_swallowed(source, statement):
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
