"""The bot's Markdown, from the templates of the link's language."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from django.conf import settings
from django.template.loader import render_to_string

if TYPE_CHECKING:
    from bot.models import Link


def render(link: "Link", name: str, context: Mapping[str, object]) -> str:
    return tidy(
        render_to_string(f"bot/{link.language}/{name}", {"site": settings.OPWATCH_PUBLIC_URL, **context})
    )


def tidy(text: str) -> str:
    """A template's own empty lines mean nothing; a line of just "¶" asks for one."""
    return re.sub("\n¶(?=\n)", "\n", "\n".join(line.rstrip() for line in text.splitlines() if line.strip()))
