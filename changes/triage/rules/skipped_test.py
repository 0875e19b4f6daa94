"""A test that ran is skipped. A guard on a new test is normal, and so is one that only moves."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, splitext

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.sightings import Sighting, introduced, unmatched
from changes.triage.silenced import silenced, still_silenced, subject_of
from changes.triage.source import Language, Source
from changes.triage.suites import ASSERTION, TEST_HEADER, bases_of, is_empty, switched_off, tests_in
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
_REGISTERS = re.compile(r"^(?!set_tests_properties)\w*test\w*\(", re.IGNORECASE)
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
    for block in silenced(change):
        found = block.first(_REGISTERS if block.file.language is Language.CMAKE else TEST_HEADER)
        if found and block.file.is_test:
            yield Finding(
                RULE,
                block.file.path,
                found.number,
                f"A test is commented out: {quoted(found.code)}. Restore it, or remove it and say why.",
                f"测试被注释掉了：{quoted(found.code)}。请恢复；如不再需要，请删除并说明原因。",
                subject_of(block.file.new, found),
                66,
            )


def stands(finding: Finding, later: Later) -> bool:
    """Deleting a skipped test does not make it run, unless its whole file goes."""
    if " " in finding.subject:
        return still_silenced(finding, later)
    source, name = later.successor(finding), finding.subject
    if source.language is Language.CMAKE:
        return any(seen.kind == name for seen in _removals(source))
    test = tests_in(source).get(name)
    if name != "*" and (not test or is_empty(source, test)):
        return any(switched_off(each) == name for each in source.outline.definitions)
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
    if not re.search(r"(def|class) \w*[tT]est|DISABLED_", file.added):
        return
    before, after, known = tests_in(file.old), tests_in(file.new), file.old.outline.definitions
    for name, definition in file.new.outline.definitions.items():
        if name in known:
            continue
        former, owner = switched_off(name), name.rpartition(".")[0]
        if former in before and former not in after and name not in after:
            if file.new.code.count(definition.name.rpartition(".")[2]) == 1:  # or else it became a helper
                yield _finding(file.new, definition.start, former, file.new.said(definition), 66)
        elif owner in before and name in after and is_empty(file.new, definition):
            inherited = (
                before.get(f"{base}.{definition.name}") for base in bases_of(file.old, before[owner])
            )
            if any(test and not is_empty(file.old, test) for test in inherited):
                yield _finding(file.new, definition.start, name, file.new.whole(definition), 60)


def _removals(source: Source) -> Iterator[Sighting]:
    for found in _UNLISTED.finditer(source.bare):
        group = 1 if found[1] else 2
        for name in re.finditer(r"(?<![\w${])\w+", found[group] or ""):
            start = found.start(group)
            yield Sighting(source, start + name.start(), start + name.end(), name[0])


def _unlisted(change: Change) -> Iterator[Finding]:
    """CMake takes a test off its list also to register it by hand, with options."""
    scripts = [file for file in change.files if file.language is Language.CMAKE]
    come_or_gone = {splitext(basename(each.path))[0] for each in change.listed if each.status != "M"}
    for seen in introduced(scripts, _removals, re.compile(r"\w")):
        source, name = seen.source, seen.kind
        if name in come_or_gone or not change.base.get(source.path):
            continue
        command = source.bare[: seen.start].rpartition("(")[0].rsplit(maxsplit=1)[-1]
        by_hand = re.search(rf"\b(?!list|set_tests_prop)\w++\([^()]*\b{name}\b", source.bare)
        if command != "list" or (not by_hand and change.base.get(join(dirname(source.path), f"{name}.py"))):
            yield _finding(source, seen.start, name, "REMOVE_ITEM" if command == "list" else "DISABLED", 58)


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
