"""Marks the watched lines of the framework as they run.

A trace function would slow every call down. So a watched file is compiled with a probe before each of those
lines, and all other code runs as it is. The marks go to a file of the parent's, and so outlast a crash.
"""

import ast
import builtins
import hashlib
import mmap
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

# As builtins, they are found even by a function that a framework has rebuilt with other globals.
MARKS, MARK = "__opcheck_marks__", "__opcheck_mark__"


def source_digest(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]


class Probes:
    """`descriptor` has a byte for each line of `files`, and then one for each file that got no probes."""

    def __init__(self, files: Sequence[Mapping[str, Any]], descriptor: int, packages: Sequence[str]) -> None:
        self.marks = mmap.mmap(descriptor, 0)
        self.files, self.packages = files, {package.partition(".")[0] for package in packages}
        self.starts = [0]
        for file in files:
            self.starts.append(self.starts[-1] + len(file["lines"]))

    def install(self) -> None:
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            return self._probed(loader, name) or plain(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
        vars(builtins).update({MARKS: self.marks, MARK: self._mark})

    def clear(self) -> None:
        self.marks[: self.starts[-1]] = bytes(self.starts[-1])

    def _mark(self, number: int) -> bool:
        """Not during an import, though a case may have set that off."""
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            frame = frame.f_back
        self.marks[number] = frame is None
        return True

    def _probed(self, loader: SourceFileLoader, name: str) -> CodeType | None:
        module = name.replace(".", "/")
        own = f"/{module}/__init__.py" if loader.path.endswith("/__init__.py") else f"/{module}.py"
        for number, file in enumerate(self.files):
            path = f"/{file['path']}"
            if not (path.endswith(own) or loader.path.endswith(path)):
                continue
            source = loader.get_data(loader.path)
            if source_digest(source) == file["digest"]:
                marks = {line: mark for mark, line in enumerate(file["lines"], self.starts[number])}
                try:
                    tree = _Prober(marks).visit(ast.parse(source, loader.path))
                    code: CodeType = compile(tree, loader.path, "exec", dont_inherit=True)
                    return code
                except (SyntaxError, RecursionError):
                    self.marks[self.starts[-1] + number] = True
            elif path.endswith(own) and name.partition(".")[0] in self.packages:
                self.marks[self.starts[-1] + number] = True
        return None


class _Prober(ast.NodeTransformer):
    """Every node keeps its position, so tracebacks and `inspect` show the file as it is."""

    def __init__(self, marks: Mapping[int, int]) -> None:
        self.marks, self.lines = marks, sorted(marks)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.stmt) and not self._is_watched(node):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.Lambda) and node.body.lineno in self.marks:
            node.body = ast.copy_location(
                ast.BoolOp(ast.And(), [self._probe(node.body), node.body]), node.body
            )
        may_be_docstring = isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", 0), str)
        if isinstance(node, ast.stmt) and node.lineno in self.marks and not may_be_docstring:
            return [ast.copy_location(ast.Expr(self._probe(node)), node), node]
        return node

    def _is_watched(self, statement: ast.stmt) -> bool:
        first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
        return bisect_left(self.lines, first) < bisect_right(self.lines, statement.end_lineno or first)

    def _probe(self, before: ast.stmt | ast.expr) -> ast.expr:
        mark = self.marks[before.lineno]
        probe = ast.parse(f"{MARKS}[{mark}] or {MARK}({mark})", mode="eval").body
        for node in ast.walk(probe):
            ast.copy_location(node, before)
        return probe
