"""Finding a command in a comment."""

from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bot.commands.command import MOST_WORDS

PREFIX = "/opwatch"
_LONGEST_WORD = 400
_BREAKS = ("softbreak", "hardbreak")


def parse(body: str) -> list[str] | None:
    """The words of the command's line, in lower case."""
    if (command := command_in(body)) is None:
        return None
    words = command.partition("\n")[0].replace("`", " ").lower().split()
    return [word[:_LONGEST_WORD] for word in words[:MOST_WORDS]] or ["help"]


def command_in(body: str) -> str | None:
    """What follows the first prefix that starts a line, up to the end of its paragraph.

    Only a plain paragraph counts: in a quote, a list, code or HTML, someone is talking about a command.
    """
    if PREFIX not in body.lower():
        return None
    for token in MarkdownIt().parse(body.removeprefix("\ufeff")):
        children = (token.children or []) if token.type == "inline" and token.level == 1 else []
        for index, child in enumerate(children):
            at_line_start = index == 0 or children[index - 1].type in _BREAKS
            words = child.content.lower().split()
            if at_line_start and child.type == "text" and child.level == 0 and words[:1] == [PREFIX]:
                return _as_typed(children[index:]).lstrip()[len(PREFIX) :]
    return None


def _as_typed(tokens: Iterable[Token]) -> str:
    def typed(token: Token) -> str:
        if token.type == "code_inline":
            return f"`{token.content}`"
        return "\n" if token.type in _BREAKS else token.content or token.markup.replace("autolink", "")

    return "".join(map(typed, tokens))
