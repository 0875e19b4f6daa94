"""Text that is safe in a title, a message or a terminal."""


def one_line(words: str) -> str:
    """Titles are made of paths and code, which may hold anything."""
    return " ".join("".join(each if each.isprintable() else " " for each in words).split())
