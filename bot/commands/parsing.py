"""Finding a command in a comment."""

from markdown_it import MarkdownIt

PREFIX = "/opwatch"
_MOST_WORDS = 8
_LONGEST_WORD = 64


def parse(body: str) -> list[str] | None:
    """The words of the first line that starts with the prefix, in lower case.

    Only a plain paragraph counts: in a quote, a list, code or HTML, someone is talking about a command.
    """
    if PREFIX not in body.lower():
        return None
    for token in MarkdownIt().parse(body.removeprefix("\ufeff")):
        if token.type != "inline" or token.level != 1:
            continue
        at_line_start = True
        for child in token.children or ():
            words = child.content.lower().split()
            if at_line_start and child.type == "text" and child.level == 0 and words[:1] == [PREFIX]:
                return [word[:_LONGEST_WORD] for word in words[1 : 1 + _MOST_WORDS]] or ["help"]
            at_line_start = child.type in ("softbreak", "hardbreak")
    return None
