"""The bot's Markdown, from the templates of the link's language."""

import re
from collections.abc import Mapping

from django.conf import settings
from django.template.loader import render_to_string

from bot.models import Link


def render(link: Link, name: str, context: Mapping[str, object]) -> str:
    text = render_to_string(f"bot/{link.language}/{name}", {"site": settings.OPWATCH_PUBLIC_URL, **context})
    # A template's own empty lines mean nothing; a line of just "¶" asks for one.
    return re.sub("\n¶(?=\n)", "\n", "\n".join(line.rstrip() for line in text.splitlines() if line.strip()))
