"""The definitions that hunks add to or change, in C++, CUDA and Python."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import tree_sitter_cuda
import tree_sitter_python
from tree_sitter import Language, Node, Parser

from changes.git import text
from changes.hunks import Hunk
from changes.split.paths import Role, role

_CUDA = Language(tree_sitter_cuda.language())  # the C++ grammar, extended
_LANGUAGES = {Role.HEADER: _CUDA, Role.SOURCE: _CUDA, Role.PYTHON: Language(tree_sitter_python.language())}
_LONGEST_BLOCK = 256 << 10  # recovery from a syntax error takes more than linear time

_CLASSES = {"class_definition", "class_specifier", "struct_specifier", "union_specifier", "enum_specifier"}
_DEFINITIONS = _CLASSES | {
    "function_definition", "declaration", "field_declaration", "type_definition", "alias_declaration",
    "preproc_def", "preproc_function_def", "enumerator", "assignment",
}  # fmt: skip
_PREFIXED = {"template_declaration", "decorated_definition"}
_CONTAINERS = _PREFIXED | {
    "namespace_definition", "linkage_specification", "declaration_list", "preproc_if", "preproc_ifdef",
    "preproc_else", "preproc_elif", "expression_statement", "ERROR",
}  # fmt: skip
_NAMES = {"identifier", "field_identifier", "type_identifier"}
_BLOCK_START = re.compile(rb"[A-Za-z_@#/]")


@dataclass(frozen=True, slots=True)
class Definition:
    """It takes up lines `start:stop` of the new file, and its name stands on `line`."""

    name: str
    line: int
    start: int
    stop: int
    depth: int
    owner: str = ""
    """The class that it is in, or the scope that qualifies its name."""


def touched_definitions(path: str, source: Sequence[bytes], hunks: Iterable[Hunk]) -> list[Definition]:
    """Parses only the blocks that hold a hunk: most of a changed file is not changed."""
    if not (source and (language := _LANGUAGES.get(role(path)))):
        return []
    starts = block_starts(source)
    blocks = list(pairwise([*starts, len(source)]))
    touched = {
        index
        for hunk in hunks
        for index in range(
            bisect_right(starts, hunk.new_start) - 1,
            bisect_right(starts, max(hunk.new_start, hunk.new_stop - 1)),
        )
    }
    parser = Parser(language)
    found: list[Definition] = []
    for start, stop in (blocks[index] for index in sorted(touched)):
        if len(block := b"".join(source[start:stop])) <= _LONGEST_BLOCK:
            found += _definitions(parser.parse(block).root_node, start)
    return sorted(found, key=lambda each: (each.start, each.depth))


def block_starts(source: Sequence[bytes]) -> list[int]:
    """The unindented lines that follow an empty one. In nearly every language, something new begins there."""
    after_gaps = (number for number, line in enumerate(source[:-1], 1) if line.isspace())
    return [0, *(number for number in after_gaps if _BLOCK_START.match(source[number]))]


def _definitions(root: Node, offset: int) -> Iterator[Definition]:
    pending = [(root, 0, "")]
    while pending:
        parent, depth, owner = pending.pop()
        for node in parent.named_children:
            if node.type in _CONTAINERS:
                pending.append((node, depth, owner))
            elif node.type in _DEFINITIONS:
                body, name = node.child_by_field_name("body"), _name(node)
                if node.type in _CLASSES:
                    if body is None:  # only mentioned
                        continue
                    pending.append((body, depth + 1, _text(name)))
                if name:
                    first = parent if parent.type in _PREFIXED else node
                    line = offset + name.start_point[0]
                    start = offset + first.start_point[0]
                    stop = offset + node.end_point[0] + bool(node.end_point[1])
                    yield Definition(_text(name), line, start, stop, depth, _scope(name) or owner)


def _text(node: Node | None) -> str:
    return text(node.text or b"") if node else ""


def _scope(name: Node) -> str:
    """After a macro, the parser takes a return type for one, and supplies the `::` itself."""
    if not name.parent or name.parent.has_error:
        return ""
    return _text(name.parent.child_by_field_name("scope")).partition("<")[0]


def _name(definition: Node) -> Node | None:
    """None also for the empty one that the parser supplies, to get past a syntax error."""
    node: Node | None = definition
    while node and node.type not in _NAMES:
        if node.type == "reference_declarator":  # the one declarator whose child has no field name
            node = node.named_children[-1] if node.named_children else None
        else:
            node = next(filter(None, map(node.child_by_field_name, ("declarator", "name", "left"))), None)
    return node if _text(node) else None
