"""Path patterns as GitHub reads them in CODEOWNERS: those of gitignore, less `!` and `[ ]`."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass

_ANY_FOLDERS = "**"
_ESCAPE = re.compile(r"\\(.)")
_WILDCARD = re.compile(r"[*?\\]")


@dataclass(frozen=True, slots=True)
class Pattern:
    segments: tuple[str, ...]
    """They span a whole path, in fnmatch's syntax."""
    landmark: str
    """A name that every matching path holds, if the pattern spells one out."""

    @classmethod
    def parse(cls, typed: str) -> "Pattern | None":
        """None where GitHub would skip the line."""
        names = [name for name in typed.split("/") if name]
        if not names or typed.startswith(("!", r"\#")) or set("[]\\") & set(_ESCAPE.sub("", typed)):
            return None
        landmark = next((name for name in reversed(names) if not _WILDCARD.search(name)), "")
        if "/" not in typed.rstrip("/"):
            names.insert(0, _ANY_FOLDERS)
        if names[-1] == _ANY_FOLDERS:
            names[-1:] = ["*", _ANY_FOLDERS]
        elif not typed.endswith("/") and names[-1] != "*":  # unlike gitignore's, `docs/*` stays in docs
            names.append(_ANY_FOLDERS)
        if typed.endswith("/"):
            names += ["*", _ANY_FOLDERS]
        return cls(tuple(_ESCAPE.sub(_literally, name) for name in names), landmark)

    def matches(self, names: Sequence[str]) -> bool:
        """`names` is a path, split at its slashes."""
        reached = {0}
        for segment in self.segments:
            if segment == _ANY_FOLDERS:
                reached = set(range(min(reached), len(names) + 1))
            else:
                reached = {
                    n + 1 for n in reached if n < len(names) and fnmatch.fnmatchcase(names[n], segment)
                }
            if not reached:
                return False
        return len(names) in reached


def _literally(escape: re.Match[str]) -> str:
    return f"[{escape[1]}]" if escape[1] in "*?[" else escape[1]
