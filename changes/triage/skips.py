"""What keeps a test from running: decorators, calls that skip, and early returns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from changes.triage.change import File
from changes.triage.outline import Statement
from changes.triage.sharing import shared
from changes.triage.source import LONGEST_STATEMENT, Source, squeezed
from changes.triage.suites import ASSERTION, tests_in

WHOLE_FILE = "*"

# `skip_check_grad` and its like waive one check of a test that still runs.
_DECORATOR = re.compile(r"@[\w.]*?(?<![a-zA-Z])(skip(?!_?check)|xfail|expected_?failure)", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(if\b[^\n]*?[:)]\s*)?"
    r"(self\.skipTest\(|pytest\.(skip|xfail|importorskip)\(|raise [\w.]*SkipTest|GTEST_SKIP)"
    r"|pytestmark\b.*\b(skip|xfail)|__test__\s*=\s*False",
    re.DOTALL,
)
_RETURN = re.compile(r"(if\b[^\n]*[:)]\s*)?return( None)?;?$")
_EXCUSE = re.compile(r"return\b|print|\w*LOG|std::c|[\w.]*(log|warn)|[\w.]*(en|dis)able_")
_NOT_A_CONDITION = re.compile(
    r"if|not|and|or|is|in|True|False|return|raise|f|self|unittest|pytest(mark)?|mark|reason|__test__"
    r"|[sS]kip(If|if|Unless|Test)?|GTEST_SKIP|xfail|expectedFailure"
)


@dataclass(frozen=True, eq=False)
class Skip:
    source: Source
    start: int
    end: int
    test: str
    """The dotted name of a test or a class, or `WHOLE_FILE`."""

    @cached_property
    def words(self) -> list[str]:
        return re.findall(
            r"\w+", self.source.code[self.start : min(self.end, self.start + LONGEST_STATEMENT)]
        )

    @cached_property
    def condition(self) -> frozenset[str]:
        """The names in it. Empty where it always skips."""
        return frozenset(word for word in self.words if not _NOT_A_CONDITION.fullmatch(word))

    def is_wider_than(self, old: "Skip") -> bool:
        if not self.condition:
            return bool(old.condition)
        joint = "and" if "skipUnless" in self.words else "or"
        gains_a_case = self.condition > old.condition and self.words.count(joint) > old.words.count(joint)
        return self.test == old.test and gains_a_case


@shared
def skips_in(source: Source) -> list[Skip]:
    return [*_decorators(source), *_statements(source)]


def gains_a_mode(file: File, name: str) -> bool:
    """Whether the test gains a decorator that is no skip, as one that runs it in more ways is."""

    def modes(source: Source) -> set[str]:
        marks = tests_in(source)[name].decorators
        return {
            squeezed(source.said(each)) for each in marks if not _DECORATOR.match(source.code, each.start)
        }

    return (
        name in tests_in(file.old) and name in tests_in(file.new) and bool(modes(file.new) - modes(file.old))
    )


def _decorators(source: Source) -> Iterator[Skip]:
    for name, test in tests_in(source).items():
        for each in test.decorators:
            if _DECORATOR.match(source.code, each.start):
                yield Skip(source, each.start, each.end, name)


def _statements(source: Source) -> Iterator[Skip]:
    for statement in source.outline.statements:
        code = source.code[statement.start : min(statement.end, statement.start + 400)]
        if _STATEMENT.match(code) or (_RETURN.match(code) and _returns_early(source, statement)):
            name = re.sub(r"\.(setUp|setUpClass|setup_method)$", "", statement.scope)
            if name in tests_in(source) or not name:
                outer = statement.parent
                start = outer.start if outer and source.said(outer).startswith("if") else statement.start
                yield Skip(source, start, statement.end, name or WHOLE_FILE)


def _returns_early(source: Source, statement: Statement) -> bool:
    """Before any assertion, and with something left to do."""
    test = tests_in(source).get(statement.scope)
    return (
        test is not None
        and test in (statement.parent, statement.parent and statement.parent.parent)
        and statement.start - test.start < LONGEST_STATEMENT
        and bool(
            source.code[statement.stop : min(test.stop, statement.stop + LONGEST_STATEMENT)].strip(" \n}")
        )
        and not ASSERTION.search(source.code, test.start, statement.start)
        and not (statement.parent and statement.parent is not test and _does_work(source, statement.parent))
    )


def _does_work(source: Source, branch: Statement) -> bool:
    """As one that tests in another way does, before it returns."""
    return not all(_EXCUSE.match(source.code, each.start, each.end) for each in branch.children)
