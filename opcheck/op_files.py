"""A user's own ops: a Python file with a list `OPS`. It is run in this process, so it must be trusted."""

import ast
import hashlib
import linecache
import sys
import traceback
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import decode_source
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from opcheck.core.case import Case
from opcheck.core.errors import BadInput
from opcheck.core.op import Op
from opcheck.ops import OPS
from opcheck.running.bindings import source_of_binding
from opcheck.statements import bound, parse

MAX_BYTES = 2**20
# A file's code is named by its content, since a runner writes the same file to a new folder for each run.
_NAME = "_opcheck_ops_"


@dataclass(frozen=True)
class OpFile:
    """`entries` are by the op's name: the part of the file's `OPS` that stands for each."""

    tree: ast.Module
    ops: tuple[Op, ...]
    entries: dict[str, ast.expr]


def ops_with(path: Path | None) -> tuple[Op, ...]:
    """The built-in ops and then the file's. One that has a built-in's name takes its place."""
    return tuple({op.name: op for op in (*OPS, *load(path).ops)}.values()) if path else OPS


def load(path: Path) -> OpFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise BadInput(f"{path} is larger than the 1 MiB that an op file may be.")
    name = f"{_NAME}{hashlib.sha256(content).hexdigest()[:12]}"
    try:
        return _load(name, content)
    except BadInput as error:
        raise BadInput(str(error).replace(name, str(path))) from error.__cause__


def lines_passed(error: BaseException) -> list[int | None]:
    """Those of an op file that the error passed, the innermost last."""
    return [
        each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(_NAME)
    ]


def mistake(path: str, error: BaseException, line: int = 0) -> str:
    """One line, at the innermost place in the file that the error passed, or else at `line`."""
    passed, text = lines_passed(error), str(error)
    if isinstance(error, SyntaxError):
        passed, text = [error.lineno] if error.filename == path else passed, error.msg
    place = next(filter(None, [*reversed(passed), line]), None)
    return " ".join(f"{path}{f':{place}' if place else ''}: {type(error).__name__}: {text}".split())


@lru_cache(maxsize=16)
def _load(name: str, content: bytes) -> OpFile:
    module = ModuleType(name)
    try:
        source = decode_source(content)
        tree = parse(source, name)
        # A binding's text is read from the first, and a dataclass looks its module up in the second.
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        sys.modules[name] = module
        exec(compile(tree, name, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise BadInput(mistake(name, error)) from error

    assignments = [each for each in tree.body if "OPS" in bound(each)]
    place = f"{name}:{assignments[-1].lineno}" if assignments else name
    ops = getattr(module, "OPS", None)
    if not (isinstance(ops, list | tuple) and all(isinstance(each, Op) for each in ops)):
        raise BadInput(f"{place}: an op file needs a list OPS that holds only Op.")
    if twice := [op_name for op_name, count in Counter(op.name for op in ops).items() if count > 1]:
        raise BadInput(f"{place}: OPS holds {twice[0]} twice.")
    entries = dict(zip((op.name for op in ops), _entries(tree, assignments, len(ops)), strict=True))
    for op in ops:
        try:
            _try(op)
        except Exception as error:
            raise BadInput(f"{mistake(name, error, entries[op.name].lineno)} (in {op.name})") from error
    return OpFile(tree, tuple(ops), entries)


def _entries(tree: ast.Module, assignments: list[ast.stmt], count: int) -> list[ast.expr]:
    """The items of a list that is written out once and left alone. Otherwise each op is all of `OPS`."""
    mentions = sum(isinstance(node, ast.Name) and node.id == "OPS" for node in ast.walk(tree))
    match assignments:
        case [ast.Assign(value=ast.List(elts=items) | ast.Tuple(elts=items))] if mentions == 1:
            if not any(isinstance(each, ast.Starred) for each in items):
                return items
    return [ast.Name("OPS", lineno=assignments[-1].lineno if assignments else 0)] * count


def _try(op: Op) -> None:
    """Most mistakes show in an op's plainest cases, and are better told before a framework is started."""
    for target in op.bindings:
        source_of_binding(op, target)
    dtype = op.dtypes[0]
    watched = replace(op, forward=lambda **arguments: _checked(op.forward(**arguments)))
    for backward in (False, True) if op.backward and dtype.is_differentiable else (False,):
        basic = op.setup(dtype, backward)
        changes = (*op.main_variants.values(), *op.variants.values(), *op.rare_variants.values())
        if setup := next(filter(op.accepts, chain([basic], (each(basic) for each in changes))), None):
            case = Case(watched, "basic", setup)
            _checked(case.expect(case.arrays()))


def _checked(expected: object) -> dict[str, Any]:
    if isinstance(expected, dict) and expected and all(hasattr(each, "check") for each in expected.values()):
        return expected
    raise TypeError('an oracle returns a dict such as {"out": Close(value, scale)}')
