"""The `#if` conditions under which each part of a C file is compiled."""

import re
from typing import NamedTuple

from changes.triage.outline import DEEPEST

_DIRECTIVE = re.compile(
    r"^[ \t]*+#[ \t]*+(ifdef|ifndef|if|elif|else|endif)\b((?:\\\n|[^\n])*+)", re.MULTILINE
)
_SPELLING = re.compile(r"\bdefined\b|[\s\\]")


class Branch(NamedTuple):
    """From `start` to the next branch, all of `conditions` hold. One that must fail reads `!(...)`."""

    start: int
    conditions: tuple[str, ...]


def branches(code: str) -> list[Branch]:
    found: list[Branch] = []
    levels: list[list[str]] = []
    for directive in _DIRECTIVE.finditer(code):
        word, condition = directive[1], _SPELLING.sub("", directive[2][:400])
        if word.startswith("if"):
            levels.append([f"!({condition})" if word == "ifndef" else condition])
        elif levels and word == "endif":
            levels.pop()
        elif levels:
            *earlier, last = levels[-1][-DEEPEST:]
            levels[-1] = [*earlier, f"!({last})"[:400], *([condition] if word == "elif" else [])]
        found.append(Branch(directive.end(), tuple(each for level in levels[-DEEPEST:] for each in level)))
    return found
