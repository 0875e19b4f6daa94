"""What people said on a pull request, and where that leaves each reviewer."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from changes.reviews.spans import Span
from changes.reviews.waiting import Stance

DISMISSED = "dismissed"


@dataclass(frozen=True)
class Said:
    """A review, a comment on some lines, or a comment on the whole."""

    anchor: str
    """Its place on the pull request's page."""
    author: str
    body: str
    at: datetime
    stance: str = ""
    """A review's."""
    sha: str = ""
    thread: str = ""
    """The anchor of the comment that began it."""
    path: str = ""
    span: Span | None = None
    on_old_lines: bool = False


def last_words(said: Iterable[Said]) -> list[Said]:
    """Each reviewer's. As on GitHub, a mere comment takes back neither an approval nor a request."""
    last: dict[str, Said] = {}
    for each in sorted(said, key=lambda each: each.at):
        if each.stance == DISMISSED:
            last.pop(each.author, None)
        elif each.stance in set(Stance):
            earlier = last.get(each.author)
            if each.stance != Stance.COMMENTED or earlier is None or earlier.stance == Stance.COMMENTED:
                last[each.author] = each
    return list(last.values())
