"""The definitions of a source file, and who uses them.

Like Python's, those of C++ and its kin are found by their margin, which is many times quicker than parsing.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opcheck.registry.blobs import digest
from opcheck.registry.python import LONG_STRING, members, statements

_NAME = re.compile(r"[A-Za-z_]\w*")
_ASSIGNED = re.compile(r"(\w+) *[:=]")
_IMPORT = re.compile(r"(?:from +([\w.]+) +)?import\b(.*)", re.DOTALL)
_IMPORTED = re.compile(r"(?:^|,)[\s(\\]*+([\w.*]+)")
_PYTHON_PROSE = re.compile(f"#.*|{LONG_STRING}")
_CALLABLE = ("def forward(", "def backward(", "def __call__(", "def call(")
_TENSORS = ("Tensor", "dtype", "axis", "Array", "ndarray", "np.", "torch.", "triton.", "paddle.", "cupy.")
_NATIVE_TENSORS = ("Tensor", "__global__", "__kernel")

_COMMENT = re.compile(r"/(?:/(?<!://).*|\*(?<![\w\"/]/\*)(?s:.*?)(?:\*/|\Z))")
_MARGIN = re.compile(r"\n(?=#define|[A-Za-z_](?!\w*:\s))")
_SCOPE = re.compile(r'(?:(?:inline )?namespace\b[\w: ]*+|extern "C" |(?:pub )?(?:mod|impl)\b[^{\n]*+)\s*+\{')
_INDENTED = re.compile(r"\n([ \t]+)\S")
_MACRO = re.compile(r"([A-Z][A-Z\d_]*)\(\s*(\w+)")
_TEMPLATE = re.compile(r"template\s*<(?:[^<>]|<(?:[^<>]|<[^<>]*+>)*+>)*+>|__\w+__\s*\([^()]*+\)+")
_ARGUMENTS = re.compile(r"<[^<>]*+>")
_TYPE = re.compile(r"(?:class|struct|enum class|enum|using|#define)\s+(?:[A-Z_]+_API\s+)?(\w+)")
_END_OF_NAME = re.compile(r"[({=;]")
_LONGEST_HEAD = 600
_DEEPEST = 4


class Definition(NamedTuple):
    name: str
    """A tensor's method is `Class.name`. A method in C++ goes by the name of its class."""
    kind: str
    """"function", "class", "method" or "constant"."""
    digest: int
    computes: bool
    """It handles tensors, or is a class that can be called on some."""
    first: int = 1
    last: int | None = None
    """Lines are counted in Python only."""

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]


class Code(NamedTuple):
    definitions: tuple[Definition, ...] = ()
    imported: frozenset[str] = frozenset()
    """Dotted names: `.utils.pad` for `from .utils import pad`."""


Users = dict[str, list[str]]
"""The definitions that use each name. They cost more than all the rest, and are read only when needed."""


def read_python(source: str) -> Code:
    imports: list[str] = []
    definitions = tuple(each for each, _ in _python(source, imports))
    return Code(definitions, frozenset(name for each in imports for name in _imported(each)))


def read_python_users(source: str) -> Users:
    return _users((each, _PYTHON_PROSE.sub("", text)) for each, text in _python(source, []))


def read_native(source: str) -> Code:
    return Code(tuple(each for each, _ in _native(source)))


def read_native_users(source: str) -> Users:
    return _users(_native(source))


def _imported(statement: str) -> list[str]:
    if not (found := _IMPORT.match(_PYTHON_PROSE.sub("", statement))):
        return []
    module = found[1] or ""
    prefix = f"{module}." if module.strip(".") else module
    return [prefix + name for name in _IMPORTED.findall(found[2])]


def _users(texts: Iterable[tuple[Definition, str]]) -> Users:
    users: Users = {}
    for each, text in texts:
        for name in set(_NAME.findall(text)):
            users.setdefault(name, []).append(each.name)
    return users


def _python(source: str, imports: list[str]) -> Iterator[tuple[Definition, str]]:
    """Those at the top level, and a tensor's methods: `add` and `shape` mean other things elsewhere."""
    for outer in statements(source):
        if outer.text.startswith(("import ", "from ")):
            imports.append(outer.text)
            continue
        if outer.keyword == "class" and outer.name.endswith(("Tensor", "Mixin")):
            found = [(f"{outer.name}.{each.name}", "method", each) for each in members(outer) if each.name]
        elif outer.name:
            found = [(outer.name, "class" if outer.keyword == "class" else "function", outer)]
        else:
            found = [(assigned[1], "constant", outer)] if (assigned := _ASSIGNED.match(outer.text)) else []
        for name, kind, (first, last, text, *_) in found:
            signs = _CALLABLE if kind == "class" else _TENSORS
            computes = kind == "method" or any(sign in text for sign in signs)
            yield Definition(name, kind, digest([text]), computes, first, last), text


def _native(source: str) -> Iterator[tuple[Definition, str]]:
    for text in _at_margin(_COMMENT.sub("", source)):
        name, kind = _named(text[:_LONGEST_HEAD])
        if name:
            # The end of a namespace, or of an `#if`, follows whichever definition is the last in it.
            text = text.partition("\n}")[0] if kind != "constant" else text
            signature = text[:_LONGEST_HEAD].partition("{")[0]
            computes = kind == "function" and any(sign in signature for sign in _NATIVE_TENSORS)
            yield Definition(name, kind, digest(["".join(text.split())]), computes), text


def _at_margin(code: str, depth: int = 0) -> Iterator[str]:
    lead = ""  # such as `template <typename T>`, or a return type on a line of its own
    for piece in _MARGIN.split(code):
        if scope := _SCOPE.match(piece):
            if depth < _DEEPEST and (indent := _INDENTED.search(piece, scope.end())):
                yield from _at_margin(piece[scope.end() :].replace(f"\n{indent[1]}", "\n"), depth + 1)
        elif "{" in piece or ";" in piece or piece.startswith("#") or _MACRO.match(piece):
            yield lead + piece
            lead = ""
        elif piece[:1].strip():
            lead = f"{lead[-_LONGEST_HEAD:]}{piece}\n"


def _named(head: str) -> tuple[str, str]:
    if macro := _MACRO.match(head):  # `DEFINE_ACTIVATION_KERNEL(Cos, CosFunctor)` defines a kernel
        roles = [role for role in ("OP", "KERNEL") if role in macro[1].split("_")]
        return ("_".join([macro[2], *roles]), "function") if roles else ("", "")
    head = _TEMPLATE.sub("", head).lstrip()
    if declared := _TYPE.match(head):
        return declared[1], "constant" if head.startswith(("#", "using")) else "class"
    if not (end := _END_OF_NAME.search(head)):
        return "", ""
    words = _ARGUMENTS.sub("", head[: end.start()]).split()
    *owners, name = (words[-1] if words else "").lstrip("*&").split("::")
    if owners and owners[-1][:1].isupper():
        return owners[-1], "class"
    return name if name.isidentifier() else "", "function" if end[0] == "(" else "constant"
