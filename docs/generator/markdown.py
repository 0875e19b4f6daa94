"""Text from the code, as Markdown."""

import ast
import inspect
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def code(*words: object) -> str:
    return ", ".join(f"`{word}`" for word in words)


def with_flags_as_code(text: str) -> str:
    return re.sub(r"(?<![\w`-])--?[a-z][\w-]*", r"`\g<0>`", text)


def docstring(thing: object) -> str:
    """Its own, where `inspect.getdoc` would fall back on a base class's."""
    return inspect.cleandoc(thing.__doc__ or "")


def field_docstrings(cls: type) -> dict[str, str]:
    """The string under each field. Python keeps none of them, so they are read from the source."""
    found = {}
    body = ast.parse(inspect.getsource(cls)).body[0]
    for pair in pairwise(ast.iter_child_nodes(body)):
        match pair:
            case (
                ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]),
                ast.Expr(value=ast.Constant(value=str(text))),
            ):
                found[name] = text
    return found
