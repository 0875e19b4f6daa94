"""The comment on our own pages, laid out as GitHub would."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from bot.publishing.comment import MARKER

_OUR_TAGS = ("<sub>", "</sub>")


def as_html(comment: str) -> SafeString:
    html: str = _MARKDOWN.render(comment.removesuffix(MARKER))
    return mark_safe(html)


def _tag(_renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    tag = tokens[at].content
    return tag if tag in _OUR_TAGS else escape(tag)


def _link(renderer: RendererHTML, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    """The reader may have reached the site by another address than its public one."""
    address, site = str(tokens[at].attrs["href"]), settings.OPWATCH_PUBLIC_URL
    if address.startswith(f"{site}/"):
        tokens[at].attrs["href"] = address.removeprefix(site)
    return renderer.renderToken(tokens, at, *rest)


_MARKDOWN = MarkdownIt("commonmark", {"breaks": True}).disable(["html_block", "image"])
_MARKDOWN.add_render_rule("html_inline", _tag)
_MARKDOWN.add_render_rule("link_open", _link)
