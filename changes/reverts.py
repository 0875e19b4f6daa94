"""How a commit's message says that it is a revert."""

import re

REVERT_WORD = r"(?:revert(?:s|ed|ing)?|roll(?:ed)?[\s_-]?back|back(?:ed)? out|undo)(?![a-z])|回滚|回退"
REVERT = re.compile(rf"(?<![a-z])(?:{REVERT_WORD})", re.IGNORECASE)

# After tags and signs. Not after a quote: `"Revert x" broke y` only speaks of one.
_OPENING = re.compile(
    rf"""(?:\[[^\]]{{0,60}}\]|【[^】]{{0,60}}】|[^\w"“'`\[【]){{0,24}}[\[【]?(?:{REVERT_WORD})""",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"\breverts commit ([\da-f]{7,64})\b", re.IGNORECASE)


def says_revert(title: str) -> bool:
    """Anywhere in it, which is no more than a hint."""
    return REVERT.search(title) is not None


def opens_with_revert(title: str) -> bool:
    return _OPENING.match(title) is not None


def reverted_shas(message: str) -> list[str]:
    """As `git revert` names them."""
    return [sha.lower() for sha in _TRAILER.findall(message)]
