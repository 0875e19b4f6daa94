"""How a message quotes the change's own code."""

_LONGEST_QUOTE = 80


def quoted(code: str) -> str:
    """One Markdown code span, whatever `code` holds."""
    shown = " ".join(code[: _LONGEST_QUOTE * 20].replace("`", "'").split())
    shown = "".join(filter(str.isprintable, shown)).replace("( ", "(").replace(" )", ")")
    return f"`{shown[: _LONGEST_QUOTE - 1]}…`" if len(shown) > _LONGEST_QUOTE else f"`{shown or '?'}`"


def listed(names: list[str], most: int = 3) -> str:
    """Reads the same in English and in Chinese."""
    shown = ", ".join(map(quoted, names[:most]))
    return f"{shown} (+{len(names) - most})" if len(names) > most else shown
