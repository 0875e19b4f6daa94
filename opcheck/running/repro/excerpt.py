"""The part of an adapter that a script needs."""

import ast
from collections.abc import Iterable


def excerpt(sources: Iterable[str], user: str) -> str:
    """The top-level statements of `sources` that the code in `user` depends on, without annotations."""
    statements = [each for source in sources for each in _Unannotated().visit(ast.parse(source)).body]
    statements = [each for each in statements if not _is_docstring(each)]
    needed, kept = _used(ast.parse(user)), set[ast.stmt]()
    # A statement that binds nothing is there for its effect.
    while found := {each for each in statements if not _bound(each) or _bound(each) & needed} - kept:
        kept |= found
        needed = needed.union(*map(_used, found))
    imports = {ast.dump(each): each for each in reversed(statements) if isinstance(each, ast.Import)}
    unique = [each for each in statements if each in kept and imports.get(ast.dump(each), each) is each]
    return ast.unparse(ast.Module(unique, []))


def defined(sources: Iterable[str]) -> set[str]:
    return {name for source in sources for each in ast.parse(source).body for name in _bound(each)}


class _Unannotated(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)


def _bound(statement: ast.stmt) -> set[str]:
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


def _used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
