"""The ways in which a line of text names another change."""

import re
from collections.abc import Iterator

from changes.history import pull_request_number
from changes.lineage.entries import By, Key

_NUMBER = re.compile(
    r"(?<![a-z\d&])[#＃]([1-9]\d{0,8})(?![a-z\d])"
    r"|(?:(?<![a-z])pr[ :-]?|pull/|pull request )([1-9]\d{0,8})(?![a-z\d])",
    re.IGNORECASE,
)
_ISSUE = re.compile(r"\b(?:issues?|fix(?:es)?|closes?|resolves?):? ?#\d+", re.IGNORECASE)
_SHA = re.compile(r"(?<![a-z\d])(?=[a-f]{0,63}\d)(?=\d{0,63}[a-f])[\da-f]{7,64}(?![a-z\d])")
# Straight after a word such as "cherry-pick", a number needs no sign. One like 2.2 is a release's.
_BARE_NUMBERS = re.compile(
    r"(?:[\s:：/_,，、\]】-]|and|from|of|the|commits?|prs?){0,8}([1-9]\d{2,8})(?![a-z\d]|\.\d)", re.IGNORECASE
)
_LAST_NUMBER = re.compile(r"[(（]#\d{1,9}[)）]$")
_CUT_NUMBER = re.compile(r"\((#\d{0,9})?$")
_SHORTEST_START = 12


def references(line: str) -> Iterator[Key]:
    yield from (Key(By.NUMBER, int(found[1] or found[2])) for found in _NUMBER.finditer(_ISSUE.sub("", line)))
    yield from (Key(By.SHA, sha) for sha in _SHA.findall(line))


def bare_numbers(line: str, start: int) -> Iterator[Key]:
    while found := _BARE_NUMBERS.match(line, start):
        yield Key(By.NUMBER, int(found[1]))
        start = found.end()


def without_number(subject: str) -> str:
    """A squashed commit's subject as its pull request's title."""
    return _LAST_NUMBER.sub("", subject.strip()).strip()


def quoted(subject: str) -> Key | None:
    """The change whose subject this is. GitHub cuts a long one short."""
    if number := pull_request_number(subject):
        return Key(By.NUMBER, number)
    start, cut, _ = subject.partition("…")
    if cut:
        start = _CUT_NUMBER.sub("", start).rstrip()
        return Key(By.TITLE_START, start) if len(start) >= _SHORTEST_START else None
    return Key(By.TITLE, subject.strip())
