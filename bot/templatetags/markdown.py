"""Others' words in the bot's Markdown. It needs no models, so `opwatch triage` can use it too."""

import re
from collections.abc import Sequence

from django import template
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

register = template.Library()


@register.filter
def code(text: object, most: int = 200) -> SafeString:
    """The only way for others' words into a comment. GitHub acts on nothing inside a code span."""
    printable = "".join(char if char.isprintable() else " " for char in str(text)[: 10 * most])
    line = Truncator(" ".join(printable.split())).chars(most)[: 2 * most] or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " * ("`" in line)
    return mark_safe(f"{fence}{padding}{line}{padding}{fence}")


@register.filter
def codes(names: Sequence[object], most: int) -> SafeString:
    """The first few, each in a code span. A label or a reviewer goes by its name."""
    shown = [code(getattr(each, "login", "") or getattr(each, "name", each), 80) for each in names[:most]]
    return mark_safe(", ".join(shown + ["…"] * (len(names) > most)))


@register.filter
def quoting(message: str) -> SafeString:
    """A finding's message: our own words, and the pull request's between backticks."""
    pieces = enumerate(message.split("`"))
    return mark_safe("".join(code(piece) if index % 2 else piece for index, piece in pieces))


@register.filter
def place(path: str, line: int) -> SafeString:
    """A long path keeps its end."""
    return code(f"{path if len(path) <= 150 else '…' + path[-150:]}:{line}")
