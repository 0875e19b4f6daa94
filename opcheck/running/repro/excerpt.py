"""The part of an adapter that a script needs."""

import ast
from collections.abc import Iterable

from opcheck.statements import Unannotated, bound, is_docstring, needed_for, parse, used


def excerpt(sources: Iterable[str], user: str) -> str:
    """The top-level statements of `sources` that the code in `user` depends on, without annotations."""
    statements = [each for source in sources for each in Unannotated().visit(parse(source)).body]
    kept = needed_for([each for each in statements if not is_docstring(each)], used(parse(user)))
    imports = {ast.dump(each): each for each in reversed(kept) if isinstance(each, ast.Import)}
    return ast.unparse(ast.Module([each for each in kept if imports.get(ast.dump(each), each) is each], []))


def defined(sources: Iterable[str]) -> set[str]:
    return {name for source in sources for each in parse(source).body for name in bound(each)}
