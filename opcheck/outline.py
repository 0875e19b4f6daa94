"""A module's top-level statements, each reduced to a digest and the names that tie it to the others."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opcheck.statements import bound, is_docstring


@dataclass(frozen=True)
class Code:
    """Comments, docstrings and layout leave `digest` alone. `imports` are dotted, or start with a dot."""

    digest: str
    used: frozenset[str]
    imports: tuple[str, ...]


class Outline:
    """`always` are the places of the statements that are there for their effect, whatever name is wanted."""

    def __init__(self, tree: ast.Module) -> None:
        self.statements: list[Code] = []
        self.always: list[int] = []
        self.binding: dict[str, list[int]] = {}
        for place, statement in enumerate(_statements(tree)):
            self.statements.append(code_of(statement))
            names = bound(statement)
            for name in names:
                self.binding.setdefault(name, []).append(place)
            # A decorator may have an effect, as in filling a table.
            if not names or getattr(statement, "decorator_list", None):
                self.always.append(place)

    def places(self, names: Iterable[str]) -> list[int]:
        return [place for name in names for place in self.binding.get(name, ())]


def code_of(tree: ast.AST) -> Code:
    """In one walk, which takes a fraction of the time of `ast.dump` and `ast.walk`."""
    words: list[str] = []
    used: set[str] = set()
    imports: list[str] = []

    def visit(node: object) -> None:
        if type(node) is ast.Name:
            used.add(node.id)
            words.append(f"${node.id}")
        elif type(node) is list:
            words.append("[")
            for each in node:
                if type(each) is not ast.Expr or not is_docstring(each):
                    visit(each)
            words.append("]")
        elif isinstance(node, ast.AST):
            if type(node) is ast.ImportFrom or type(node) is ast.Import:
                imports.extend(_imported(node))
            words.append(type(node).__name__)
            for field in node._fields:
                visit(getattr(node, field, None))
        else:
            words.append(repr(node))

    visit(tree)
    return Code(digest_of(words), frozenset(used), tuple(imports))


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def _imported(node: ast.Import | ast.ImportFrom) -> list[str]:
    package = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
    return [package + alias.name for alias in node.names]


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    """With an import for each name, so that one more name changes nothing for the ops that do not use it."""
    for each in tree.body:
        match each:
            case ast.ImportFrom(module=module, names=aliases, level=level):
                yield from (ast.ImportFrom(module, [alias], level) for alias in aliases)
            case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
                pass
            case _ if not is_docstring(each):
                yield each
