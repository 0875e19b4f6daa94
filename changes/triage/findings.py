"""What a rule reports."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Finding:
    """`line` counts from 1 in the head's file, or in the base's if the change deletes the file.

    A finding about the description has no path, and line 0. A message quotes code between backticks.
    """

    rule: str
    path: str
    line: int
    message: str
    message_zh: str = ""
    subject: str = ""
    """What it is about, in terms that outlast line numbers. Only its rule reads it."""
    weight: int = 50
    """How much it matters, up to 100."""
    extent: int = 0
    """How many lines or tests it stands for, where that can be several. One that grows is a new finding."""
    given_key: str = ""
    """The key that tells it from one like it, or that it had before it moved."""

    @property
    def key(self) -> str:
        """The same after a rebase, and after edits elsewhere in the file."""
        return self.given_key or digest(self.rule, self.path, self.subject)

    def as_json(self) -> dict[str, object]:
        shown = ("rule", "path", "line", "message", "message_zh", "subject", "weight", "key")
        return {name: getattr(self, name) for name in shown}


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:12]


class Untested(NamedTuple):
    """A dtype or backend that a kernel gains without a test, and where it is registered."""

    op: str
    kernel: str
    backend: str
    dtype: str
    path: str
    line: int
