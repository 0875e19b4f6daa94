"""A test that ran is skipped. A guard on a new test is normal, and so is one that only moves."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, splitext

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.sightings import Sighting, introduced, unmatched
from changes.triage.silenced import silenced, still_silenced, subject_of
from changes.triage.source import Language, Source
from changes.triage.suites import ASSERTION, TEST_HEADER, is_empty, switched_off, tests_in
from changes.triage.wording import quoted

RULE = "skipped-test"

_DECORATOR = re.compile(r"@[\w.]*?(?<![a-zA-Z])(skip|xfail|expectedFailure|expected_failure)", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?:if\b[^\n]*?[:)]\s*)?(self\.skipTest\(|pytest\.(skip|xfail|importorskip)\(|raise\s+[\w.]*SkipTest|GTEST_SKIP)"
    r"|pytestmark\b.*\b(skip|xfail)|__test__\s*=\s*False",
    re.DOTALL,
)
_RETURN = re.compile(r"(if\b[^\n]*[:)]\s*)?return( None)?;?$")
_UNLISTED = re.compile(
    r"\blist\(\s*REMOVE_ITEM\s+\w*TEST(?![A-Z_]*(?:DEPS|LIBS))\w*([^()]*)\)"
    r"|\bset_tests_properties\(([^()]*?)PROPERTIES[^()]*\bDISABLED\s+(?:TRUE|ON|1)"
)
_REGISTERS = re.compile(r"\b\w*test\w*\(", re.IGNORECASE)
_NOT_A_CONDITION = {
    "if",
    "not",
    "and",
    "or",
    "is",
    "in",
    "self",
    "unittest",
    "pytest",
    "mark",
    "reason",
    "return",
}


def find(change: Change) -> Iterator[Finding]:
    for file in change.files:
        if file.is_test and file.status in "MR" and file.language is not Language.CMAKE:
            yield from _marked(file)
            yield from _renamed_or_overridden(file)
    yield from _unlisted(change)
    for block in change.shared(silenced):
        found = block.first(_REGISTERS if block.file.language is Language.CMAKE else TEST_HEADER)
        if found and block.file.is_test:
            yield Finding(
                RULE,
                block.file.path,
                found[0],
                f"A test is commented out: {quoted(found[1])}. Restore it, or remove it and say why.",
                f"测试被注释掉了：{quoted(found[1])}。请恢复；如不再需要，请删除并说明原因。",
                f" {subject_of(found[1])}",
                66,
            )


def stands(finding: Finding, later: Later) -> bool:
    """Deleting a skipped test does not make it run, unless its whole file goes."""
    if finding.subject.startswith(" "):
        return still_silenced(finding, later)
    source, name = later.successor(finding), finding.subject
    if source.language is Language.CMAKE:
        return any(seen.kind == name for seen in _removals(source))
    test = tests_in(source).get(name)
    if name != "*" and (not test or is_empty(source, test)):
        return any(switched_off(each) == name for each in source.outline.definitions())
    then, now = (
        sum(seen.kind == name for seen in _skips(each)) for each in (later.original(finding), source)
    )
    return now >= max(1, then)


def _skips(source: Source) -> Iterator[Sighting]:
    """A sighting's kind names the test, or is `*` for the whole file."""
    tests = tests_in(source)
    for name, test in tests.items():
        for each in test.decorators:
            if _DECORATOR.match(source.code, each.start):
                yield Sighting(source, each.start, each.end, name)
    for statement in source.outline.statements:
        code = source.code[statement.start : min(statement.end, statement.start + 400)]
        if _STATEMENT.match(code) or (_RETURN.match(code) and _returns_early(source, statement)):
            name = re.sub(r"\.(setUp|setUpClass|setup_method)$", "", statement.scope)
            if name in tests or not name:
                guard = statement.parent
                start = guard.start if guard and source.said(guard).startswith("if") else statement.start
                yield Sighting(source, start, statement.end, name or "*")


def _returns_early(source: Source, statement: Statement) -> bool:
    """Before any assertion, and with something left to do."""
    test = statement.definition
    if (
        not test
        or not (test.kind == "test" or test.name.startswith("test"))
        or statement.stop >= test.stop - 3
    ):
        return False
    shallow = test in (statement.parent, statement.parent and statement.parent.parent)
    return shallow and not ASSERTION.search(source.code, test.start, statement.start)


def _marked(file: File) -> Iterator[Finding]:
    if not re.search(
        r"skip|xfail|expected_?failure|return|__test__|\bor\b|\band\b|True|False", file.added, re.I
    ):
        return
    old, new = unmatched(_skips(file.old), _skips(file.new), lambda seen: (seen.kind, _condition(seen)))
    before = tests_in(file.old) if new else {}
    never_ran = {seen.kind for seen in _skips(file.old) if not _condition(seen)} if new else set()
    replaced: dict[str, list[Sighting]] = {}
    for seen in old:
        replaced.setdefault(seen.kind.partition(".")[0], []).append(seen)
    for seen in new:
        name, owner = seen.kind, seen.kind.partition(".")[0]
        if not (name in before or (name == "*" and before)) or never_ran & {name, owner, "*"}:
            continue
        earlier = replaced.get(owner, []) + replaced.get("*", []) if name != "*" else old
        if earlier and not any(_is_wider(seen, each) for each in earlier):
            continue
        if _condition(seen) and not earlier and _was_guarded(file.old, before.get(name), _condition(seen)):
            continue
        if name in before and is_empty(file.old, before[name]) and before[name].kind != "class":
            continue
        yield _finding(file.new, seen.start, name, seen.text, 52 if _condition(seen) else 66)


def _condition(seen: Sighting) -> frozenset[str]:
    """The names in it. None where it always skips."""
    code = seen.source.code[seen.start : seen.end]
    names = set(re.findall(r"\w+", code)) - _NOT_A_CONDITION
    names -= {"skip", "skipIf", "skipif", "skipUnless", "skipTest", "SkipTest", "GTEST_SKIP", "raise", "f"}
    return frozenset(names - {"True", "False", "xfail", "expectedFailure", "pytestmark", "__test__"})


def _is_wider(new: Sighting, old: Sighting) -> bool:
    if not _condition(new):
        return bool(_condition(old))
    joint = "and" if "skipUnless" in new.text else "or"
    before, after = (re.findall(r"\w+", seen.source.code[seen.start : seen.end]) for seen in (old, new))
    return (
        new.kind == old.kind
        and _condition(new) > _condition(old)
        and after.count(joint) > before.count(joint)
    )


def _was_guarded(source: Source, test: Statement | None, condition: frozenset[str]) -> bool:
    statements = [*test.ancestors(), *test.descendants()] if test else source.outline.statements
    guards = " ".join(said for said in map(source.said, statements) if said.startswith("if"))
    return condition <= set(re.findall(r"\w+", guards)) | {"core", "paddle", "base", "torch"}


def _renamed_or_overridden(file: File) -> Iterator[Finding]:
    if not re.search(r"[tT]est|TEST", file.added):
        return
    before, after, known = tests_in(file.old), tests_in(file.new), file.old.outline.definitions()
    for name, definition in file.new.outline.definitions().items():
        former, owner = switched_off(name), name.rpartition(".")[0]
        if name in known or (owner and owner not in known and definition.kind != "test"):
            continue
        if former != name and former in before and former not in after and name not in after:
            if len(re.findall(rf"\b{re.escape(definition.name.rpartition('.')[2])}\b", file.new.code)) == 1:
                yield _finding(file.new, definition.start, former, file.new.said(definition), 66)
        elif (
            name in after and owner in before and definition.kind == "def" and is_empty(file.new, definition)
        ):
            if _inherited(file.old, before[owner], definition.name):
                yield _finding(file.new, definition.start, name, file.new.whole(definition), 60)


def _inherited(source: Source, subclass: Statement, method: str) -> bool:
    """From a base in the same file."""
    known = source.outline.definitions()
    bases = re.findall(r"\w+", source.said(subclass).partition("(")[2])
    return any((test := known.get(f"{base}.{method}")) and not is_empty(source, test) for base in bases)


def _removals(source: Source) -> Iterator[Sighting]:
    for found in _UNLISTED.finditer(source.bare):
        group = 1 if found[1] else 2
        for name in re.finditer(r"(?<![\w${])\w+", found[group] or ""):
            start = found.start(group)
            yield Sighting(source, start + name.start(), start + name.end(), name[0])


def _unlisted(change: Change) -> Iterator[Finding]:
    scripts = [file for file in change.files if file.language is Language.CMAKE and file.status == "M"]
    touched = {splitext(basename(each.path))[0] for each in change.listed if each.status != "M"}
    by_source = {file.new: file for file in scripts}
    for seen in introduced(scripts, _removals, re.compile(r"\w")):
        file, name = by_source[seen.source], seen.kind
        mentions = re.findall(rf"\b(?!list|set_tests_prop)\w+\([^()]*\b{name}\b", file.new.bare)
        test = f"{dirname(file.path)}/{name}.py".lstrip("/")
        if name not in touched and ("DISABLED" in file.added or (not mentions and change.base.get(test))):
            yield _finding(file.new, seen.start, name, file.new.text[slice(*file.new.span_of(seen.line))], 58)


def _finding(source: Source, offset: int, name: str, how: str, weight: int) -> Finding:
    test = quoted(basename(source.path) if name == "*" else name)
    return Finding(
        RULE,
        source.path,
        source.line_at(offset),
        f"{test} ran before, and is now skipped by {quoted(how)}. Mend it, or say why it cannot run.",
        f"{test} 原本会运行，现在被 {quoted(how)} 跳过了。请修复，或说明它为何不能运行。",
        name[:400],
        weight,
    )
