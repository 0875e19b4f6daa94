"""A test that ran is skipped. A guard on a new test is normal, and so is one that only moves.

It reports a test that is skipped, expected to fail, commented out, renamed away or dropped by CMake, and a
guard that widens. It leaves alone a guard that comes with a new way to run the test.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname, join, splitext

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.sharing import shared
from changes.triage.sightings import Sighting, introduced, unmatched
from changes.triage.silenced import silenced, still_silenced, subject_of
from changes.triage.skips import WHOLE_FILE, Skip, gains_a_mode, skips_in
from changes.triage.source import Language, Source, squeezed
from changes.triage.suites import TEST_HEADER, bases_of, is_empty, switched_off, tests_in
from changes.triage.wording import quoted

RULE = "skipped-test"

_HINT = re.compile(r"skip|xfail|expected_?failure|return|\b(or|and|true|false)\b", re.IGNORECASE)
_UNLISTED = re.compile(
    r"\blist\(\s*REMOVE_ITEM\s+\w*TEST(?![A-Z_]*(?:DEPS|LIBS))\w*(?P<REMOVE_ITEM>[^()]*)\)"
    r"|\bset_tests_properties\((?P<DISABLED>[^()]*?)PROPERTIES[^()]*\bDISABLED\s+(?:TRUE|ON|1)"
)
_LITERAL = re.compile(r"(?<![\w${])\w+")
_REGISTERS = re.compile(r"^(?!set_tests_properties)\w*test\w*\(", re.IGNORECASE)


def find(change: Change) -> Iterator[Finding]:
    for file in change.files:
        if file.is_test and file.status in "MR" and file.language is not Language.CMAKE:
            yield from _marked(file, change.head.conventions.namespaces)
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
                len(block.lines),
            )


def stands(finding: Finding, later: Later) -> bool:
    if " " in finding.subject:
        return still_silenced(finding, later)
    source, name = later.successor(finding), finding.subject
    if source.language is Language.CMAKE:
        return any(seen.text == name for seen in _removals(source))
    test = tests_in(source).get(name)
    if name != WHOLE_FILE and (not test or is_empty(source, test)):
        return any(switched_off(each) == name for each in source.outline.definitions)
    then, now = (
        [skip.test for skip in skips_in(each)].count(name) for each in (later.original(finding), source)
    )
    return now >= max(1, then)


def _marked(file: File, namespaces: frozenset[str]) -> Iterator[Finding]:
    if not _HINT.search(file.added):
        return
    old, new = unmatched(skips_in(file.old), skips_in(file.new), lambda skip: (skip.test, *skip.words))
    never_ran = {skip.test for skip in skips_in(file.old) if not skip.condition}
    replaced = defaultdict(list)
    for skip in old:
        for name in _with_owners(skip.test):
            replaced[name].append(skip)
    for skip in new:
        names = _with_owners(skip.test)
        if not (never_ran.isdisjoint(names) and _existed(file.old, skip.test)):
            continue
        if (skip.condition and gains_a_mode(file, skip.test)) or skip.test in _renumbered(file):
            continue  # it may guard only what is new
        # A guard may move between a test, its class and its file.
        nearest = next(filter(None, map(replaced.get, names)), [])[:10]
        earlier = [each for each in nearest if each.test in names or skip.test in _with_owners(each.test)]
        if any(map(skip.is_wider_than, earlier)) if earlier else not _was_guarded(file.old, skip, namespaces):
            how = file.new.bare[skip.start : skip.end]
            yield _finding(file.new, skip.start, skip.test, how, 52 if skip.condition else 66)


def _with_owners(test: str) -> list[str]:
    return list(dict.fromkeys([test, test.partition(".")[0], WHOLE_FILE]))


def _existed(source: Source, name: str) -> bool:
    if test := tests_in(source).get(name):
        return test.kind == "class" or not is_empty(source, test)
    return name == WHOLE_FILE and bool(tests_in(source))


@shared
def _renumbered(file: File) -> set[str]:
    """The names that now stand for another test: the one that had the name has a new one."""
    old, new = (
        {name: squeezed(source.bare[test.end : test.stop]) for name, test in tests_in(source).items()}
        for source in (file.old, file.new)
    )
    moved = {body for name, body in new.items() if old.get(name) != body}
    return {name for name, body in old.items() if new.get(name) != body and body in moved}


def _was_guarded(source: Source, skip: Skip, namespaces: frozenset[str]) -> bool:
    """By an `if` on the same condition."""
    test = tests_in(source).get(skip.test)
    statements = [*test.ancestors(), *test.descendants()] if test else source.outline.statements
    guards = " ".join(said for said in map(source.said, statements) if said.startswith("if"))
    return bool(skip.condition) and skip.condition <= namespaces.union(re.findall(r"\w+", guards))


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
        how = found.lastgroup or ""
        for name in _LITERAL.finditer(source.bare, *found.span(how)):
            yield Sighting(source, *name.span(), f"{how} {name[0]}")


def _unlisted(change: Change) -> Iterator[Finding]:
    scripts = [file for file in change.files if file.language is Language.CMAKE]
    edited = {file.new for file in scripts if file.status == "M"}
    come_or_gone = {splitext(basename(each.path))[0] for each in change.listed if each.status != "M"}
    dropped = {
        seen: join(dirname(seen.source.path), f"{seen.text}.py")
        for seen in introduced(scripts, _removals, re.compile(r"\w"))
        if seen.source in edited and seen.text not in come_or_gone
    }
    existing = change.base.read(dropped.values())
    for seen, path in dropped.items():
        how = seen.kind.partition(" ")[0]
        if how == "DISABLED" or (path in existing and seen.text not in _registered(seen.source)):
            yield _finding(seen.source, seen.start, seen.text, how, 58)


@shared
def _registered(script: Source) -> set[str]:
    """CMake takes a test off its list also to register it by hand, with options."""
    commands = re.findall(r"\b(?!list|set_tests_prop)\w++\(([^()]*+)", script.bare)
    return set(re.findall(r"\w+", " ".join(commands)))


def _finding(source: Source, offset: int, name: str, how: str, weight: int) -> Finding:
    test = quoted(basename(source.path) if name == WHOLE_FILE else name)
    return Finding(
        RULE,
        source.path,
        source.line_at(offset),
        f"{test} ran before, and is now skipped by {quoted(how)}. Mend it, or say why it cannot run.",
        f"{test} 原本会运行，现在被 {quoted(how)} 跳过了。请修复，或说明它为何不能运行。",
        name[:400],
        weight,
    )
