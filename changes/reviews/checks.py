"""What a pull request's other CI checks mean for its author."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from opcheck.naming import words_in

_GATE_NAME = re.compile(
    r"\b(approvals?|approved?|approvers?|lgtm|cla|code ?owners? reviews?|reviews? required)\b"
)
_GATE_SUMMARY = re.compile(
    r"\b(needs?|requires?|awaiting|waiting for|missing)( \w+){0,4} approvals?\b"
    r"|\b(approvals?|reviews?) (is |are )?(needed|required|missing)\b"
    r"|\b(agreement|cla)( \w+)? not (yet |been ){0,2}signed\b"
)


class Result(StrEnum):
    PASSED = "passed"
    RUNNING = "running"
    FAILED = "failed"
    HELD = "held"
    """It does not start until someone allows it."""
    CANCELLED = "cancelled"


class Mark(StrEnum):
    """From what most needs a look to what needs none."""

    NEW = "new"
    GATE = "gate"
    INHERITED = "inherited"
    CANCELLED = "cancelled"
    RUNNING = "running"
    PASSED = "passed"


@dataclass(frozen=True)
class Reported:
    name: str
    result: str
    summary: str = ""
    url: str = ""


@dataclass(frozen=True)
class Marked:
    name: str
    mark: str
    url: str = ""
    ran_on_base: bool = True

    @property
    def group(self) -> str:
        """Its mark. But a failure is not known to be new where the base has no result."""
        return "uncompared" if self.mark == Mark.NEW and not self.ran_on_base else self.mark


def mark_checks(
    head: Iterable[Reported], base: Sequence[Reported], gates: Sequence[str] = ()
) -> list[Marked]:
    """`gates` are patterns for the names of approval gates, beside those that say what they are."""
    # Counted, since names repeat across workflows: one failure on the base excuses one.
    failing = Counter(each.name for each in base if each.result == Result.FAILED)
    finished = failing.keys() | {each.name for each in base if each.result == Result.PASSED}

    def mark(check: Reported) -> Mark:
        if check.result != Result.PASSED and is_gate(check, gates):
            return Mark.GATE
        if check.result == Result.FAILED:
            failing[check.name] -= 1
            return Mark.INHERITED if failing[check.name] >= 0 else Mark.NEW
        return Mark(check.result)

    marked = [Marked(each.name, mark(each), each.url, each.name in finished) for each in head]
    return sorted(marked, key=lambda each: (list(Mark).index(Mark(each.mark)), each.group, each.name))


def is_gate(check: Reported, patterns: Iterable[str] = ()) -> bool:
    """A name alone tells only once the check has failed: until then it may just be running."""
    return (
        check.result == Result.HELD
        or any(fnmatchcase(check.name.lower(), pattern.lower()) for pattern in patterns)
        or bool(_GATE_SUMMARY.search(check.summary.lower()))
        or (check.result == Result.FAILED and bool(_GATE_NAME.search(_words(check.name))))
    )


def is_for_the_author(gate: str) -> bool:
    """A licence agreement is the one gate that no reviewer can open."""
    return "cla" in _words(gate).split()


def _words(name: str) -> str:
    return " ".join(word for word in words_in(name, digits_apart=True) if word.isalpha())
