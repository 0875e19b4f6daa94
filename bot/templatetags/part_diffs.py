"""A part's diff, cut short for the comment."""

import re
import zlib
from itertools import groupby
from operator import attrgetter

from django import template
from django.utils.safestring import SafeString, mark_safe

from dashboard.splits.outcomes import Culprit
from opcheck.naming import is_test

LINES_PER_ITEM = 4
"""The comment's lists have 10 items, or fewer where it would not fit."""
LONGEST_LINE = 160
_SIGNS = {"file": "--- ", "hunk": "", "added": "+", "deleted": "-"}

register = template.Library()


@register.filter
def changed_lines(culprit: Culprit, most: int) -> SafeString:
    """In a code block, where GitHub acts on nothing. Files that name a broken op come first, tests last."""
    from dashboard.splits.highlighting import rows  # loads Pygments

    part, names = culprit.first, [op.rpartition(".")[2] for op in culprit.ops]
    changed = (row for row in rows(zlib.decompress(part.diff), part.files) if row.kind in _SIGNS)
    files = [list(own) for _, own in groupby(changed, attrgetter("path"))]
    files.sort(
        key=lambda own: (is_test(own[0].path), not any(name in row.text for row in own for name in names))
    )
    lines = [_SIGNS[row.kind] + row.text for own in files for row in own]
    shown = [_printable(line) for line in lines[: most * LINES_PER_ITEM]]
    text = "\n".join(shown + ["…"] * (len(lines) > len(shown)))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return mark_safe(f"{fence}diff\n{text}\n{fence}")


def _printable(line: str) -> str:
    kept = "".join(char if char.isprintable() else " " for char in line[:LONGEST_LINE])
    return kept + "…" * (len(line) > LONGEST_LINE)
