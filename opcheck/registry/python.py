"""The functions and classes of a Python file, and how their names are compared with ops'."""

import ast
import re
import warnings

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+")
_MOST_WORDS = 12


class Module:
    """A file that this Python cannot parse has no statements."""

    def __init__(self, source: str) -> None:
        self._lines = source.split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.body = ast.parse(source).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.body = []

    def text(self, node: ast.stmt) -> str:
        return "\n".join(self._lines[first_line(node) - 1 : node.end_lineno])


def first_line(node: ast.stmt) -> int:
    return (
        node.decorator_list[0].lineno if isinstance(node, Definition) and node.decorator_list else node.lineno
    )


def squash(name: str) -> str:
    """`LayerNorm`, `layer_norm` and `layernorm` are one name."""
    return name.replace("_", "").lower()


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)[:_MOST_WORDS]]


def phrases(name: str) -> set[str]:
    """Every run of the words in `name`, squashed."""
    parts = words(name)
    return {"".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end)}
