"""Whose exception is it? A framework must answer for its own, and never for the adapter's."""

import ast
import inspect
import linecache
import re
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import islice
from types import FrameType, ModuleType, TracebackType

ADAPTER = "_opcheck_adapter"
CALL_MISMATCH = re.compile(r"unexpected keyword|positional.* argument|keyword-only argument|multiple values")
PASS_THROUGH = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


class Blame:
    def __init__(self, packages: Sequence[str]) -> None:
        self.packages = packages

    def status(self, error: BaseException) -> str:
        """`error` for the framework's fault, `unsupported` for what it lacks, `skipped` for our own fault."""
        inside, last = self._inside(error), list(_steps(error))[-1]
        if isinstance(error, NotImplementedError) or self._is_missing_api(error, inside):
            return "unsupported"
        if self.is_misfit(error):
            return "skipped"
        # A TypeError is how native code refuses a call that does not fit its signature.
        if inside or (not isinstance(error, TypeError | NameError) and self._is_in_native_code(last)):
            return "error"
        return "skipped"

    def is_misfit(self, error: BaseException) -> bool:
        """Whether our call does not fit the function's signature."""
        is_mismatch = isinstance(error, TypeError) and CALL_MISMATCH.search(str(error))
        return bool(is_mismatch) and all(map(_forwards, self._inside(error)))

    def _inside(self, error: BaseException) -> list[FrameType]:
        """A mode wraps the adapter in the framework's code, so only what is below our last frame counts."""
        frames = [step.tb_frame for step in _steps(error)]
        ours = max(at for at, frame in enumerate(frames) if _is_ours(frame))
        return [frame for frame in frames[ours:] if self._is_named(_module(frame))]

    def _is_missing_api(self, error: BaseException, inside: list[FrameType]) -> bool:
        if any(frame.f_code.co_name != "__getattr__" for frame in inside):
            return False
        if isinstance(error, ImportError):
            return self._is_named(error.name)
        return isinstance(error, AttributeError) and self._owns(error.obj)

    def _is_in_native_code(self, step: TracebackType) -> bool:
        """Native code leaves no frame, so look at whom the failing expression addressed."""
        files = (
            getattr(each, "__file__", "") for name, each in list(sys.modules.items()) if self._is_named(name)
        )
        if not any(str(file).endswith(tuple(EXTENSION_SUFFIXES)) for file in files):
            return False
        names = {**step.tb_frame.f_globals, **step.tb_frame.f_locals}
        return any(self._owns(names.get(name)) for node in _failing(step) for name in _addressed(node))

    def _owns(self, thing: object) -> bool:
        if isinstance(thing, ModuleType):
            return self._is_named(thing.__name__)
        return self._is_named(getattr(thing, "__module__", None)) or self._is_named(type(thing).__module__)

    def _is_named(self, module: object) -> bool:
        return any(f"{module}.".startswith(f"{package}.") for package in self.packages)


def _steps(error: BaseException) -> Iterator[TracebackType]:
    step = error.__traceback__
    while step:
        yield step
        step = step.tb_next


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_ours(frame: FrameType) -> bool:
    return _module(frame) == ADAPTER or _module(frame).startswith(("__main__", f"{__package__}."))


def _forwards(frame: FrameType) -> bool:
    """A decorator's `wrapper(*args, **kwargs)`, which only hands on the adapter's arguments."""
    return frame.f_code.co_flags & PASS_THROUGH == PASS_THROUGH


def _failing(step: TracebackType) -> Sequence[ast.expr]:
    code = step.tb_frame.f_code
    tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    nodes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call | ast.BinOp | ast.Compare | ast.Subscript)
    ]
    if not hasattr(code, "co_positions"):  # Python 3.10 knows only the line.
        return [node for node in nodes if node.lineno == step.tb_lineno]
    first, last, start, end = next(islice(code.co_positions(), step.tb_lasti // 2, None))
    ending = [node for node in nodes if (node.end_lineno, node.end_col_offset) == (last, end)]
    # A method call over several lines is placed at the method's name, and then only its end matches.
    return [node for node in ending if (node.lineno, node.col_offset) == (first, start)] or ending[-1:]


def _addressed(node: ast.expr) -> list[str]:
    """The names whose code `node` runs: `x` in `x.sum(0)` and in `x + 1`, and none in `x.shape[9]`."""
    match node:
        case ast.Name(id=name):
            return [name]
        case ast.Call(func=ast.Call() | ast.Subscript(), args=arguments):
            # A function that was looked up, as by getattr, is known by what it is given.
            return [*_addressed(node.func), *(name for each in arguments for name in _addressed(each))]
        case ast.Call(func=ast.Name(id="getattr"), args=[owner, *_]) | ast.Call(func=owner):
            while isinstance(owner, ast.Attribute):
                owner = owner.value
            return _addressed(owner)
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return [*_addressed(left), *_addressed(right)]
        case ast.Subscript(value=value):
            return _addressed(value)
    return []
