"""Where a key stands in a TOML document, which tomllib does not say."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

Key = tuple[str | int, ...]

# A string may lack its end, so that no text is scanned twice.
_TOKEN = re.compile(
    r'''
      \#[^\n]*
    | """(?:[^"\\]|\\.?|"(?!""))*+"{0,5}
    | \'\'\'(?:[^']|'(?!''))*+'{0,5}
    | "(?:[^"\\\n]|\\.?)*+"?
    | '[^'\n]*'?
    | [][{}=,.\n]
    | [^][{}=,.\s\#"']+
    ''',
    re.VERBOSE | re.DOTALL,
)


@dataclass
class _Open:
    """The table under a header, an inline table, or an array with the index of its present item."""

    key: Key
    index: int | None = None


def line_of(document: str, key: Sequence[str | int], *, exactly: bool = False) -> int | None:
    """The first line that holds the key, or else the nearest table around it. The document must be valid."""
    best, depth = None, 0
    for found, line in _keys(document):
        if depth < len(found) and found == tuple(key[: len(found)]):
            best, depth = line, len(found)
    return None if exactly and depth < len(key) else best


def longest_dotted_key(document: str) -> int:
    """In parts. The document may be invalid."""
    longest = parts = 1
    for token, _ in _tokens(document):
        parts = 1 if token in ("=", ",", "\n") else parts + (token == ".")
        longest = max(longest, parts)
    return longest


def _keys(document: str) -> Iterator[tuple[Key, int]]:
    stack, state = [_Open(())], "key"
    key: Key = ()
    for token, line in _tokens(document):
        inner = stack[-1]
        if token == "\n":
            if len(stack) == 1:
                key, state = inner.key, "key"
        elif token == "[" and state != "value":
            key, state = (), "header"
        elif token == "]" and state == "header":
            inner.key = key
        elif token in ("]", "}"):
            stack.pop()
            state = "value"
        elif token == ",":
            key, state = inner.key, "key" if inner.index is None else "value"
            inner.index = None if inner.index is None else inner.index + 1
        elif token == "=":
            state = "value"
        elif state == "value":
            if inner.index is not None:
                key = (*inner.key, inner.index)
                yield key, line
            if token in ("[", "{"):
                stack.append(_Open(key, 0 if token == "[" else None))
                state = "value" if token == "[" else "key"
        elif token != ".":
            key = (*key, tomllib.loads(f"name = {token}")["name"] if token[0] in "\"'" else token)
            yield key, line


def _tokens(document: str) -> Iterator[tuple[str, int]]:
    line = 1
    for match in _TOKEN.finditer(document):
        if not (token := match[0]).startswith("#"):
            yield token, line
        line += token.count("\n")
