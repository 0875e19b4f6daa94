"""The functions and classes of a Python file, and how their names are compared with ops'.

They are found by their margin: `ast` takes several times as long, and cannot read Python 2.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from opcheck.naming import words_in

LONG_STRING = "|".join(f"{q * 3}[^{q}]*+(?:{q}(?!{q * 2})[^{q}]*+)*+(?:{q * 3})?" for q in "\"'")

_START_OR_LONG_STRING = re.compile(rf"\n(?=[\w@])|{LONG_STRING}")
_HEAD = re.compile(r"^(?:async )?(class|def) +(\w+)(?:\(([^()]*))?", re.MULTILINE)
_INDENT = re.compile(r":[ \t]*(?:#.*)?\n+([ \t]+)")
_MOST_WORDS = 12


class Statement(NamedTuple):
    """`keyword` is "class", "def" or empty. A definition begins with its decorators."""

    first: int
    last: int
    text: str
    keyword: str = ""
    name: str = ""
    bases: tuple[str, ...] = ()


def statements(source: str, line: int = 1) -> Iterator[Statement]:
    """Those at the margin. `line` is the number of the first line."""
    starts = [found.end() for found in _START_OR_LONG_STRING.finditer(source) if found[0] == "\n"]
    begun = 0
    for start, end in pairwise([0, *starts, len(source)]):
        if source.startswith("@", start):
            continue
        whole = source[begun:end]
        text = whole.rstrip()
        statement = Statement(line, line + text.count("\n"), text)
        if head := _HEAD.match(source, start, end):
            bases = tuple(re.findall(r"[\w.]+", head[3] or "")) if head[1] == "class" else ()
            statement = statement._replace(keyword=head[1], name=head[2], bases=bases)
        yield statement
        line, begun = line + whole.count("\n"), end


def members(owner: Statement) -> Iterator[Statement]:
    """The statements in a class's body."""
    if owner.keyword == "class" and (indent := _INDENT.search(owner.text)):
        body = owner.text[indent.end() :].replace(f"\n{indent[1]}", "\n")
        yield from statements(body, owner.first + owner.text.count("\n", 0, indent.end()))


def squash(name: str) -> str:
    """`LayerNorm`, `layer_norm` and `layernorm` are one name."""
    return name.replace("_", "").lower()


def words(name: str) -> list[str]:
    return words_in(name)[:_MOST_WORDS]


def phrases(name: str) -> set[str]:
    """Every run of the words in `name`, squashed."""
    parts = words(name)
    return {"".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end)}


def import_names(path: str, definitions: Iterable[str]) -> set[str]:
    """How some of a file's definitions may be imported: from it, from its package, or with all of it."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    # There is no telling which folder is on Python's path.
    modules = [".".join(parts[start:]) for start in range(len(parts))]
    sources = [*modules, *(module.rpartition(".")[0] for module in modules[:-1])]
    named = (f"{source}.{name}" for name in definitions for source in sources)
    return {*modules, *(f"{module}.*" for module in modules), *named}


@lru_cache(maxsize=1 << 13)
def absolute_imports(path: str, imported: frozenset[str]) -> frozenset[str]:
    """Relative names are spelled out from the repository's root."""

    def resolved(name: str) -> str:
        dots = len(name) - len(name.lstrip("."))
        return ".".join([*path.split("/")[:-dots], name[dots:]]) if dots else name

    return frozenset(map(resolved, imported))


def dotted(path: str, name: str) -> str:
    return f"{path.removesuffix('.py').replace('/', '.')}.{name}"
