"""A test is deleted while the op that it tests stays. One that is moved, renamed or rewritten is not.

It reports a deleted test while a file, function or kernel of its op's name stays. It leaves alone tests that
are merged, inherited or duplicated elsewhere, and any file that also gains a test.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname, join

from changes.split.paths import subject
from changes.triage.change import Change, File
from changes.triage.conventions import Conventions
from changes.triage.exports import names_in
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.places import is_library
from changes.triage.silenced import silenced
from changes.triage.skips import gains_a_mode
from changes.triage.source import Source, language_of, mostly_among, squeezed_lines
from changes.triage.suites import TEST_HEADER, bases_of, is_empty, switched_off, tests_in
from changes.triage.wording import listed, quoted
from opcheck.naming import is_test

RULE = "deleted-test"

_FEWEST_FILES_IN_A_SUBSYSTEM = 3
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_ASSIGNED_NAME = re.compile(r"""\b(\w++)\s*=\s*["'](\w+)["']""")
_DEFINITION = {"def {}": ("*.py", ":!test/", ":!tests/")}


class _Remains:
    """What the change leaves of tests and of the library."""

    def __init__(self, change: Change) -> None:
        self.change, self.conventions = change, change.head.conventions

    @cached_property
    def arrived(self) -> set[str]:
        files = (file for file in self.change.files if file.is_test and TEST_HEADER.search(file.added))
        names = (name for file in files for name in tests_in(file.new).keys() - tests_in(file.old).keys())
        arrived = {part for name in names for part in (name, name.rpartition(".")[2])}
        # test_relu may come back as test_relu_sharded.
        return arrived | {name[: cut.start()] for name in arrived for cut in re.finditer("_", name)}

    @cached_property
    def added_lines(self) -> set[str]:
        return {line for file in self.change.files for line in squeezed_lines(file.added)}

    @cached_property
    def withdrawn(self) -> set[str]:
        """The names that the library loses."""
        deleted = (each.path for each in self.change.listed if each.status == "D")
        edited = (file for file in self.change.files if file.removed and not file.is_test)
        return {subject(path) for path in deleted if not is_test(path)}.union(*map(_lost_names, edited))

    @cached_property
    def by_subject(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(language_of, self.change.head.paths):
            found.setdefault(_subject(path, self.conventions), []).append(path)
        return found

    def has_op(self, name: str) -> bool:
        """By a file, a function or a registration of its name."""
        head = self.change.head
        return any(map(is_library, self.by_subject.get(name, ()))) or any(
            head.can_search and any(map(is_library, head.containing(words.format(name), pathspecs)))
            for words, pathspecs in {**_DEFINITION, **self.conventions.registrations}.items()
        )

    def twins(self, path: str) -> set[str]:
        """The tests in other files of its name, as where a suite is copied and then thinned out."""
        namesakes, marks = (
            self.by_subject.get(_subject(path, self.conventions), ()),
            self.conventions.device_marks,
        )
        others = [each for each in namesakes if each != path and is_test(each)]
        same_device = [each for each in others if all((mark in each) == (mark in path) for mark in marks)]
        return {
            name for source in self.change.head.read(same_device[:20]).values() for name in tests_in(source)
        }

    def is_inherited(self, source: Source, test: Statement) -> bool:
        """From a class in a file beside it, so that only an override is deleted."""
        origins = names_in(source).origins
        bases = bases_of(source, test.parent) if test.parent else []
        modules = (origins[base].rpartition(".")[0].rpartition(".")[2] for base in bases if base in origins)
        neighbours = self.change.head.read(join(dirname(source.path), f"{module}.py") for module in modules)
        wanted = {f"{base}.{test.name}" for base in bases}
        return any(
            ".".join(name.split(".")[-2:]) in wanted
            for each in neighbours.values()
            for name in tests_in(each)
        )


def find(change: Change) -> Iterator[Finding]:
    remains = _Remains(change)
    # Whole suites that go with a subsystem tested that, whichever ops they are named for.
    deleted = [file for file in change.files if file.status == "D"]
    retires_a_subsystem = sum(not file.is_test for file in deleted) >= _FEWEST_FILES_IN_A_SUBSYSTEM
    for file in change.files:
        if retires_a_subsystem and file.status == "D":
            continue
        if file.is_test and TEST_HEADER.search(file.removed) and (gone := _gone(file, remains)):
            yield from _report(file, gone, remains)


def stands(finding: Finding, later: Later) -> bool:
    wanted = finding.subject.partition(" ")[2]
    conventions = later.now.conventions
    about = _subject(finding.path, conventions)
    homes = [path for path in later.now.paths if is_test(path) and _subject(path, conventions) == about]
    return not any(wanted in tests_in(source) for source in later.now.read(homes).values())


def _subject(path: str, conventions: Conventions) -> str:
    for suffix in conventions.copy_suffixes:
        path = path.replace(f"{suffix}.", ".")
    return subject(path)


def _declared_ops(code: str, conventions: Conventions) -> list[str]:
    return [op for attribute, op in _ASSIGNED_NAME.findall(code) if attribute in conventions.op_attributes]


def _lost_names(file: File) -> set[str]:
    undefined = file.old.outline.definitions.keys() - file.new.outline.definitions.keys()
    names = {name.rpartition(".")[2] for name in undefined} - {"__init__", "forward"}
    if file.status == "D":
        return names
    return names | set(_NAME.findall(file.removed)).difference(_NAME.findall(file.new.text))


def _gone(file: File, remains: _Remains) -> dict[str, Statement]:
    before, after = tests_in(file.old), tests_in(file.new)
    kept = set(map(switched_off, file.new.outline.definitions))
    missing = {name: test for name, test in before.items() if name not in kept and name not in after}
    if not missing or _is_rewritten(file, missing):
        return {}
    blocks = silenced(remains.change)
    commented = " ".join(text for block in blocks if block.file is file for _, text in block.lines)
    commented_names = set(re.findall(r"\w+", commented))
    gone = {
        name: test
        for name, test in missing.items()
        if name.rpartition(".")[0] not in missing
        and test.name.rpartition(".")[2] not in commented_names
        and name not in remains.arrived
        and not (test.kind == "def" and test.name in remains.arrived and _names_an_op(file.old, test))
        and _ran(file.old, test, before)
        and not _has_new_bases(file, name.rpartition(".")[0])
        and not _is_folded(file, test)
        and not mostly_among(file.old.whole(test).partition("\n")[2], remains.added_lines)
        and remains.withdrawn.isdisjoint(_NAME.findall(file.old.whole(test)))
    }
    twins = remains.twins(file.path) if gone else set()
    return {
        name: test
        for name, test in gone.items()
        if name not in twins and not remains.is_inherited(file.old, test)
    }


def _is_rewritten(file: File, missing: dict[str, Statement]) -> bool:
    """What the file gains may take their place: a test, a decorator that multiplies one, or much code."""
    before, after = tests_in(file.old), tests_in(file.new)
    if after.keys() - before.keys() or any(gains_a_mode(file, name) for name in after):
        return True
    written = sum(
        bool(file.adding(file.new.line_at(each.start))) for each in file.new.outline.statements if each.parent
    )
    outermost = (test for name, test in missing.items() if name.rpartition(".")[0] not in missing)
    return 2 * written > sum(1 for test in outermost for _ in test.descendants())


def _ran(source: Source, test: Statement, tests: dict[str, Statement]) -> bool:
    marks = (source.said(mark) for each in (test, *test.ancestors()) for mark in each.decorators)
    if any(re.match(r"@[\w.]*(skip|xfail|expectedFailure)(\(|$)", mark) for mark in marks):
        return False
    if test.kind != "class":
        owner = test.parent and test.parent.definition
        bases = bases_of(source, owner) if owner else []
        return not is_empty(source, test) and not any(f"{base}.{test.name}" in tests for base in bases)
    own = [each for each in test.children if each.name.startswith("test")]
    inherits = any(base in tests for base in bases_of(source, test))
    return inherits or any(not is_empty(source, each) for each in own)


def _has_new_bases(file: File, owner: str) -> bool:
    """From which it may inherit the test."""
    old, new = (source.outline.definitions.get(owner) for source in (file.old, file.new))
    return bool(old and new and bases_of(file.old, old) != bases_of(file.new, new))


def _names_an_op(source: Source, test: Statement) -> bool:
    """As test_relu does and test_output does not, so that its name alone says what it tests."""
    return test.name.removeprefix("test_") in re.findall(
        r"(?<!self\.)\b(\w+)\(", source.code[test.end : test.stop]
    )


def _is_folded(file: File, test: Statement) -> bool:
    """Into the test above it: its header goes, and its body stays."""
    first = test.children[0] if test.children else test
    return test.kind != "class" and not file.removing(file.old.line_at(first.start))


def _report(file: File, gone: dict[str, Statement], remains: _Remains) -> Iterator[Finding]:
    first, conventions = next(iter(gone.values())), remains.conventions
    declared = _declared_ops(file.old.whole(first), conventions) or _declared_ops(file.old.bare, conventions)
    words = re.sub(r"^test_?", "", first.name).split("_")
    used = set(_NAME.findall(file.old.whole(first)))
    named = [name for size in range(len(words), 0, -1) if (name := "_".join(words[:size])) in used]
    candidates = [
        *(name for name, _ in Counter(declared).most_common(1)),
        _subject(file.old.path, conventions),
    ]
    if file.status != "D":  # a file of many ops names each in its test
        candidates += named
    if not remains.withdrawn.isdisjoint(candidates):
        return
    if op := next(filter(remains.has_op, dict.fromkeys(candidates)), None):
        tests = listed(list(gone), 2)
        yield Finding(
            RULE,
            file.path,
            file.place_of(file.old.line_at(first.start)),
            f"This deletes {tests} while {quoted(op)} stays. Keep the test, or say what covers it now.",
            f"删除了 {tests}，但 {quoted(op)} 仍然存在。请保留测试，或说明现在由什么覆盖。",
            f"{op[:200]} {next(iter(gone))}",
            56,
            len(gone),
        )
