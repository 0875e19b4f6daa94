"""For each line of a Python file, what must happen for it to count as run."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import decode_source
from typing import NamedTuple

from opcheck.statements import bound, parse

# These read a function's source or bytecode, and run what they make of it.
_COMPILERS = {"cupy", "cupyx", "cutlass", "helion", "numba", "taichi", "tilelang", "torch", "triton", "warp"}
_COMPILES = re.compile(r"(jit|script|compile|kernel|vectorize|func)$")
_FARTHEST_NEIGHBOUR = 200

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Place(NamedTuple):
    """With neither `probe` nor `read_as`, its lines run only at import."""

    name: str
    """Of the function or the constant."""
    probe: int = 0
    """The line on which its statement begins."""
    read_as: str = ""
    """A constant or a compiled function has run when code that names it has."""
    is_compiled: bool = False


class Module:
    """Raises what `ast.parse` does, and LookupError for a codec that is none of text."""

    def __init__(self, source: bytes) -> None:
        text = decode_source(source)
        self._lines, self._tree = text.split("\n"), parse(text)
        self._places: dict[int, Place] = {}
        self._read_body(self._tree.body, Place(""))

    def place_of(self, line: int) -> Place | None:
        """None for a line that is no code."""
        if line not in self._places or (
            self._lines[line - 1].lstrip()[:1] in ("", "#") and line not in self._in_strings
        ):
            return None
        return self._places[line]

    def indent_of(self, line: int) -> int:
        return len(self._lines[line - 1]) - len(self._lines[line - 1].lstrip())

    def beside(self, gap: int, name: str, indent: int) -> Place | None:
        """What runs where code of `name` was removed, just above the line `gap`."""
        after = next(self._code_in(range(gap, gap + _FARTHEST_NEIGHBOUR)), None)
        before = self._code_in(range(gap - 1, gap - _FARTHEST_NEIGHBOUR, -1))
        if after and self._places[after].name == name and self.indent_of(after) == indent:
            return self._places[after]
        places = (self._places[line] for line in before if self.indent_of(line) <= indent)
        return next((place for place in places if place.name == name), None)

    def readers(self, name: str, owners: set[str] | None = None) -> set[Place]:
        """Of a name of its own, or of one that comes from a module or a class among `owners`."""
        sources = self._imports.get(name, ".").split(".")
        is_imported = owners is None or not owners.isdisjoint(sources[:-1]) or not sources[0]
        lines = (
            line
            for line, owner in self._reads.get(name, ())
            if (owners is None or (owner in owners if owner else name in self._imports and is_imported))
        )
        return {self._places[line] for line in lines if line in self._places}

    def _code_in(self, lines: range) -> Iterator[int]:
        return filter(self.place_of, lines)

    def _read_body(self, body: Sequence[ast.stmt], outer: Place) -> None:
        """`outer` has a probe inside a function."""
        for statement in filter(_is_code, body):
            if isinstance(statement, Function):
                self._read_function(statement, outer)
                continue
            if outer.probe:
                place = inner = outer._replace(probe=statement.lineno)
            elif outer.is_compiled:
                place = inner = outer
            else:
                place, inner = _at_import(statement, outer.name), outer
            if isinstance(statement, ast.ClassDef):
                inner = inner._replace(name=_joined(outer.name, statement.name))
            self._paint_head(statement, place)
            for field in ("body", "orelse", "finalbody"):
                self._read_body(getattr(statement, field, ()), inner)
            for clause in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
                line = clause.lineno if isinstance(clause, ast.ExceptHandler) else clause.pattern.lineno
                self._places[line] = inner._replace(probe=inner.probe and clause.body[0].lineno)
                self._read_body(clause.body, inner)

    def _read_function(self, function: Function, outer: Place) -> None:
        """Its signature and its decorators have run when its first statement has."""
        name, first = _joined(outer.name, function.name), next(filter(_is_code, function.body), None)
        if outer.is_compiled:
            place = outer
        elif any(map(self._compiles, function.decorator_list)):
            place = Place(name, read_as=function.name, is_compiled=True)
        elif first:
            place = Place(name, first.lineno)
        else:
            return
        self._paint_head(function, place)
        self._read_body(function.body, place)

    def _paint_head(self, statement: ast.stmt, place: Place) -> None:
        """All of it but the statements that it holds."""
        first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
        head = [each for each in ast.iter_child_nodes(statement) if not isinstance(each, _BLOCKS)]
        nodes = [node for each in head for node in ast.walk(each) if hasattr(node, "lineno")]
        is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
        ends = (getattr(node, "end_lineno", 0) for node in (nodes if is_compound else [statement]))
        self._places.update(dict.fromkeys(range(first, max([statement.lineno, *ends]) + 1), place))
        for node in () if place.is_compiled else nodes:
            if isinstance(node, ast.Lambda):
                lines = range(node.body.lineno, (node.body.end_lineno or 0) + 1)
                self._places.update(dict.fromkeys(lines, Place(place.name, node.body.lineno)))

    def _compiles(self, decorator: ast.expr) -> bool:
        root, *rest = ast.unparse(decorator).partition("(")[0].split(".")
        dotted = [*self._imports.get(root, root).split("."), *rest]
        return dotted[0] in _COMPILERS and bool(_COMPILES.search(dotted[-1]))

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self._tree))

    @cached_property
    def _imports(self) -> dict[str, str]:
        """Each imported name's whole dotted name. That of `from . import x` is `.x`."""
        found: dict[str, str] = {}
        for node in self._nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                source = f"{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
                found |= {alias.asname or alias.name: source + alias.name for alias in node.names}
        return found

    @cached_property
    def _reads(self) -> dict[str, list[tuple[int, str]]]:
        """Each with its line, and the word before its dot."""
        found = defaultdict(list)
        for node in self._nodes:
            match node:
                case ast.Name(id=name, ctx=ast.Load()):
                    found[name].append((node.lineno, ""))
                case ast.Attribute(value=owner, attr=name, ctx=ast.Load()):
                    found[name].append((node.lineno, getattr(owner, "id", getattr(owner, "attr", "?"))))
        return found

    @cached_property
    def _in_strings(self) -> set[int]:
        """A kernel's source may be a string, with lines that begin `#define`."""
        strings = (node for node in self._nodes if isinstance(node, ast.Constant | ast.JoinedStr))
        return {line for node in strings for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)}


_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def _is_code(statement: ast.stmt) -> bool:
    return not (isinstance(statement, ast.Expr) and isinstance(getattr(statement.value, "value", 0), str))


def _at_import(statement: ast.stmt, owner: str) -> Place:
    """That a table was read says nothing of the entry that was edited, so only one line is a constant."""
    names = bound(statement) if isinstance(statement, ast.Assign | ast.AnnAssign | ast.ClassDef) else ()
    if len(names) != 1:
        return Place(owner)
    [name] = names
    is_constant = statement.lineno == statement.end_lineno and not isinstance(statement, ast.ClassDef)
    return Place(_joined(owner, name), read_as=name * is_constant)


def _joined(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name
