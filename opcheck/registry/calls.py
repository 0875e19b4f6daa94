"""The functions, methods and operators that some Python code uses."""

import ast
from collections.abc import Iterator

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift",
    ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.USub: "neg", ast.Invert: "invert",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
_FACTS = ("shape", "ndim", "size", "dtype", "name", "device", "place", "requires_grad", "stop_gradient")
_OTHER_LIBRARIES = ("inspect", "math", "np", "numpy", "operator", "functools", "itertools")


def names_used(code: ast.AST, tensors: set[str], foreign: tuple[str, ...] = ()) -> list[str]:
    """Each dotted name, as `F.relu`; each method, as `.sum`; and each operator, as `.__add__`.

    An operator counts only where it is applied to one of `tensors`. `foreign` modules are left out.
    """
    inner = {id(node.value) for node in ast.walk(code) if isinstance(node, ast.Attribute)}
    called = {id(node.func) for node in ast.walk(code) if isinstance(node, ast.Call)}
    found = []
    for node in ast.walk(code):
        if isinstance(node, ast.Attribute) and id(node) not in inner:
            path = _path(node)
            if path[0] in tensors or not path[0]:
                found += [f".{node.attr}"] * (
                    id(node) in called or (bool(path[0]) and node.attr not in _FACTS)
                )
            elif path[0] not in (*_OTHER_LIBRARIES, *foreign):
                found.append(".".join(path))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr" and len(node.args) > 1:
            owner = _path(node.args[0])
            texts = (each.value for each in ast.walk(node.args[1]) if isinstance(each, ast.Constant))
            prefix = "" if owner[0] in ("", *tensors) else ".".join(owner)
            found += (f"{prefix}.{text}" for text in texts if isinstance(text, str))
        found += (f".__{name}__" for name in _operators(node, tensors))
    return list(dict.fromkeys(found))


def _path(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Attribute):
        return [*_path(node.value), node.attr]
    return [node.id if isinstance(node, ast.Name) else ""]


def _operators(node: ast.AST, tensors: set[str]) -> Iterator[str]:
    operands: list[ast.expr] = []
    operator: ast.AST = node
    match node:
        case ast.Subscript(value=ast.Name(id=name)) if isinstance(node.ctx, ast.Store) or name in tensors:
            yield "setitem" if isinstance(node.ctx, ast.Store) else "getitem"
        case ast.BinOp():
            operands, operator = [node.left, node.right], node.op
        case ast.UnaryOp():
            operands, operator = [node.operand], node.op
        case ast.Compare():
            operands, operator = [node.left, *node.comparators], node.ops[0]
    if type(operator) in _OPERATORS and any(getattr(each, "id", "") in tensors for each in operands):
        yield _OPERATORS[type(operator)]
