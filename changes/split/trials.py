"""Asking a check about steps: once for each tree, and no more often than allowed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from changes.split.plans import Unit

Units = frozenset[Unit]


class Step(NamedTuple):
    """The base with some of the change applied. The same tree always has the same commit."""

    commit: str
    tree: str


@dataclass(frozen=True)
class Answer:
    passed: bool
    output: str = ""
    """The names and paths in a failure's output guide the search, which also works without."""


Check = Callable[[Step], Answer]
_UNASKED = Answer(passed=False)


class Trials:
    def __init__(
        self, step: Callable[[Units], Step], check: Check, most: int, tell: Callable[[str], None]
    ) -> None:
        self._step, self._check, self._most, self._tell = step, check, most, tell
        self._trees: dict[Units, str] = {}
        self._answers: dict[str, Answer] = {}
        self.purpose = ""

    @property
    def made(self) -> int:
        return len(self._answers)

    @property
    def left(self) -> int:
        return self._most - self.made

    def ask(self, units: Units, keeping: int = 0) -> Answer:
        """With no more than `keeping` checks left, a step that was not asked about counts as failed."""
        if units not in self._trees:
            if self.left <= keeping:
                return _UNASKED
            step = self._step(units)
            if step.tree not in self._answers:
                self._tell(self.purpose)
                self._answers[step.tree] = self._check(step)
            self._trees[units] = step.tree
        return self._answers[self._trees[units]]
