"""Writes the ops' bindings as the `op_NAME` functions of an adapter, whose process cannot import opcheck."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable
from functools import lru_cache

from opcheck.core.case import Case
from opcheck.core.op import Binding, Op
from opcheck.statements import Unannotated, parse


def source_of_bindings(ops: Iterable[Op], target: str) -> str:
    return "".join(f"\n\n{source}\n" for op in ops if (source := source_of_binding(op, target)))


def source_of_binding(op: Op, target: str) -> str:
    """Empty where the target lacks the op. Raises ValueError or SyntaxError for one that cannot be copied."""
    if target not in op.bindings:
        return f"op_{op.name} = from_oracle({op.name!r})" if target == "numpy" else ""
    return _function(f"op_{op.name}", parameters_of(op), op.bindings[target])


def parameters_of(op: Op) -> tuple[str, ...]:
    attributes = Case(op, "basic", op.setup(op.dtypes[0])).attributes
    return tuple(dict.fromkeys([*(each.name for each in op.inputs), *attributes]))


@lru_cache(maxsize=4096)
def _function(name: str, parameters: tuple[str, ...], binding: Binding) -> str:
    if isinstance(binding, str):
        if re.fullmatch(r"[\w.]+", binding) and binding not in parameters:
            # `x.sum` is a method of the input `x`, which is then no argument.
            given = [each for each in parameters if each != binding.partition(".")[0]]
            binding = f"{binding}({', '.join(given)})"
        expression = ast.unparse(parse(f"({binding})", "its binding"))
        return f"def {name}({', '.join(parameters)}):\n    return {expression}"
    if not inspect.isfunction(binding) or binding.__name__ == "<lambda>" or binding.__closure__:
        raise ValueError("a binding is a string, or a function made with def at the top of its file")
    [function] = Unannotated().visit(parse(textwrap.dedent(inspect.getsource(binding)))).body
    function.name = name
    return ast.unparse(function)
