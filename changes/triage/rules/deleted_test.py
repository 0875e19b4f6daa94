"""A test is deleted while the op that it tests stays. One that is moved, renamed or rewritten is not."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from changes.split.paths import subject
from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.outline import Statement
from changes.triage.places import in_tests, is_library
from changes.triage.silenced import silenced
from changes.triage.source import Source, language_of, squeezed_lines
from changes.triage.suites import TEST_HEADER, bases_of, is_empty, switched_off, tests_in
from changes.triage.wording import listed, quoted

RULE = "deleted-test"

_OP_TYPE = re.compile(r"""\bop_(?:type|name)\s*=\s*["'](\w+)["']""")
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_MOST_SEARCHES = 3


class _Remains:
    """What the change leaves of tests and of the library."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.searches = 0

    @cached_property
    def arrived(self) -> set[str]:
        files = (file for file in self.change.files if file.is_test and TEST_HEADER.search(file.added))
        names = (name for file in files for name in tests_in(file.new).keys() - tests_in(file.old).keys())
        return {part for name in names for part in (name, name.rpartition(".")[2])}

    @cached_property
    def added_lines(self) -> set[str]:
        return {line for file in self.change.files for line in squeezed_lines(file.added)}

    @cached_property
    def withdrawn(self) -> set[str]:
        """The names that the library loses."""
        names = {
            subject(each.path)
            for each in self.change.listed
            if each.status == "D" and not in_tests(each.path)
        }
        for file in self.change.files:
            if not file.is_test and file.removed:
                lost = set(_NAME.findall(file.removed)).difference(_NAME.findall(file.new.text))
                defined = {each.name for each in file.old.outline.statements if each.name} if lost else set()
                names |= lost if file.status != "D" else lost & defined
                names |= {
                    each.rpartition(".")[2]
                    for each in file.old.outline.definitions.keys() - file.new.outline.definitions.keys()
                } - {"__init__", "forward"}
        return names

    @cached_property
    def by_subject(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(language_of, self.change.head.paths):
            found.setdefault(_subject(path), []).append(path)
        return found

    def has_op(self, name: str) -> bool:
        if any(map(is_library, self.by_subject.get(name, ()))):
            return True
        self.searches += 1
        if self.searches > _MOST_SEARCHES:
            return False
        return any(
            map(is_library, self.change.head.containing(f"def {name}", ["*.py", ":!test/", ":!tests/"]))
        )


def find(change: Change) -> Iterator[Finding]:
    remains = _Remains(change)
    for file in change.files:
        if file.is_test and TEST_HEADER.search(file.removed) and (gone := _gone(file, remains)):
            yield from _report(file, gone, remains)


def stands(finding: Finding, later: Later) -> bool:
    wanted = finding.subject.partition(" ")[2]
    homes = [path for path in later.now.paths if in_tests(path) and _subject(path) == _subject(finding.path)]
    return not any(wanted in tests_in(source) for source in later.now.read(homes).values())


def _subject(path: str) -> str:
    return subject(re.sub(r"_deprecated(?=\.)", "", path))


def _gone(file: File, remains: _Remains) -> dict[str, Statement]:
    before, after = tests_in(file.old), tests_in(file.new)
    kept = set(map(switched_off, file.new.outline.definitions))
    missing = {name: test for name, test in before.items() if name not in kept and name not in after}
    if len(after.keys() - before.keys()) >= len(missing):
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
        and _ran(file.old, test, before)
        and not _reappears(file.old, test, remains)
        and remains.withdrawn.isdisjoint(_NAME.findall(file.old.whole(test)))
    }
    namesakes = (
        [path for path in remains.by_subject.get(_subject(file.path), ()) if in_tests(path)] if gone else []
    )
    elsewhere = remains.change.head.read(
        path for path in namesakes[:20] if path != file.path and "xpu" not in path
    )
    twins = {name for source in elsewhere.values() for name in tests_in(source)}
    return {name: test for name, test in gone.items() if name not in twins}


def _ran(source: Source, test: Statement, tests: dict[str, Statement]) -> bool:
    marks = (source.said(mark) for each in (test, *test.ancestors()) for mark in each.decorators)
    if any(re.match(r"@[\w.]*skip(\(|$)", mark) for mark in marks):
        return False
    if test.kind != "class":
        owner = test.parent and test.parent.definition
        bases = bases_of(source, owner) if owner else []
        return not is_empty(source, test) and not any(f"{base}.{test.name}" in tests for base in bases)
    own = [each for each in test.children if each.name.startswith("test")]
    inherits = any(base in tests for base in bases_of(source, test))
    return inherits or any(not is_empty(source, each) for each in own)


def _reappears(source: Source, test: Statement, remains: _Remains) -> bool:
    lines = [line for line in squeezed_lines(source.whole(test))[1:] if len(line) > 12]
    return bool(lines) and 2 * sum(line in remains.added_lines for line in lines) > len(lines)


def _report(file: File, gone: dict[str, Statement], remains: _Remains) -> Iterator[Finding]:
    first = next(iter(gone.values()))
    declared = _OP_TYPE.findall(file.old.whole(first)) or _OP_TYPE.findall(file.old.bare)
    words = re.sub(r"^test_?", "", first.name).split("_")
    used = set(_NAME.findall(file.old.whole(first)))
    named = [name for size in range(len(words), 0, -1) if (name := "_".join(words[:size])) in used]
    candidates = [*(name for name, _ in Counter(declared).most_common(1)), _subject(file.old.path)]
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
        )
