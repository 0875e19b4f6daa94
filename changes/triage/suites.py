"""The tests in a file: unittest's, pytest's and GoogleTest's."""

import re

from changes.triage.outline import Statement
from changes.triage.sharing import shared
from changes.triage.source import Language, Source

ASSERTION = re.compile(
    r"\bassert\b|(?<![a-zA-Z])(assert\w*|check_(output|grad)\w*|raises|helper_test_op|gradcheck|grad_check)\s*\("
    r"|\b(ASSERT|EXPECT|CHECK|REQUIRE|PADDLE_ENFORCE)\w*\s*\(|\.(allclose|fail)\("
)
TEST_HEADER = re.compile(r"\bdef\s+test|\bclass\s+\w*Test|\bTEST(_[FP])?\s*\(")


@shared
def tests_in(source: Source) -> dict[str, Statement]:
    """Classes too, by dotted name: a subclass with no test of its own runs those that it inherits."""
    if source.language is Language.CMAKE:
        return {}
    # Only pytest passes arguments to a function. Under unittest, one that takes some is a helper.
    by_unittest = "import unittest" in source.code and "pytest" not in source.code
    return {
        name: each
        for name, each in source.outline.definitions.items()
        if _is_test(source, each) and not (by_unittest and _is_helper(source, each))
    }


def switched_off(name: str) -> str:
    """The name that a test had before it was renamed so that it is not collected, or else `name`."""
    return re.sub(
        r"DISABLED_|(?<![^.])(_+|(?i:no|not|x|skip|skipped|disabled?|dont|off)_*)(?=[tT]est)", "", name
    )


def is_empty(source: Source, test: Statement) -> bool:
    body = [source.code[each.start : each.end] for each in test.children]
    if not body and source.language is Language.PYTHON:
        body = [source.code[test.start : test.end].rpartition("):")[2].strip()]
    return all(re.fullmatch(r"""pass|\.\.\.|return( None| True)?;?|r?" *"|;""", each) for each in body)


def _is_test(source: Source, definition: Statement) -> bool:
    if source.language is Language.C:
        return definition.kind == "test" and "DISABLED_" not in definition.name
    if definition.kind == "class":
        return definition.name.startswith("Test") or "Test" in source.said(definition).partition("(")[2]
    return definition.name.startswith("test") and not definition.is_local


def _is_helper(source: Source, test: Statement) -> bool:
    return test.kind == "def" and not test.parent and not re.search(r"\(\s*\):", source.said(test))


def bases_of(source: Source, subclass: Statement) -> list[str]:
    return re.findall(r"\w+", source.said(subclass).partition("(")[2]) if subclass.kind == "class" else []
