from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.github.client import GitHub
from bot.models import Order
from dashboard.models import Change

MOST_WORDS = 32
"""Of a command's line, that are read."""


class Outcome(StrEnum):
    """All but DONE are answered, with the text of that name in `templates/bot/LANGUAGE/answer.md`."""

    DONE = "done"
    HELP = "help"
    TYPO = "typo"
    REFUSED = "refused"
    MOVED_ON = "moved_on"
    NOT_APPROVED = "not_approved"
    NOTHING_TO_DO = "nothing_to_do"
    PUBLISHED = "published"
    NOT_PUBLISHED = "not_published"
    PUBLISHING_OFF = "publishing_off"
    PATCHES = "patches"


@dataclass(frozen=True)
class Call:
    order: Order
    change: Change | None
    """The open pull request's present head, if it has one that can be run."""
    github: GitHub | None = None
    """Only for a command that talks to it."""

    @property
    def arguments(self) -> Sequence[str]:
        words: list[str] = self.order.words
        return words[1:]

    @property
    def asker(self) -> str:
        return f"{self.order.author} on GitHub"


@dataclass(frozen=True)
class Command:
    perform: Callable[[Call], Outcome]
    most_arguments: int = 0
    for_anyone: bool = False
    talks_to_github: bool = False
    """It then runs in no transaction, and again after an error, so it must be safe to repeat."""
