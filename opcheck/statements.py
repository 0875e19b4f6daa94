"""Which of a module's top-level statements a name depends on."""

import ast
import threading
from collections.abc import Iterable, Sequence

# Before Python 3.11.5, ast.parse can fail while another thread is in it, as a runner's slots may be.
_parsing = threading.Lock()


def parse(source: str, filename: str = "<unknown>") -> ast.Module:
    with _parsing:
        return ast.parse(source, filename)


class Unannotated(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)


def needed_for(statements: Sequence[ast.stmt], names: Iterable[str]) -> list[ast.stmt]:
    """In their order. A statement that binds nothing is there for its effect, and is always needed."""
    needed, kept = set(names), set[ast.stmt]()
    while found := {each for each in statements if not bound(each) or bound(each) & needed} - kept:
        kept |= found
        needed = needed.union(*map(used, found))
    return [each for each in statements if each in kept]


def bound(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases} - {"*"}
        case ast.Assign(targets=targets):
            return {target.id for target in targets if isinstance(target, ast.Name)}
        case ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
    return set()


def used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
