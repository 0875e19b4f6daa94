import ast
from pathlib import Path

import pytest

from opcheck.registry.python import members, statements


def definitions(nodes):
    return [
        (node.name, min(each.lineno for each in (node, *node.decorator_list)), node.end_lineno)
        for node in nodes
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    ]


@pytest.mark.parametrize("module", ["dataclasses", "functools", "unittest.case"])
def test_margins_find_the_definitions_that_python_does(module):
    source = Path(pytest.importorskip(module).__file__).read_text()
    nodes, found = ast.parse(source).body, [each for each in statements(source) if each.name]
    nodes += [inner for node in nodes if isinstance(node, ast.ClassDef) for inner in node.body]
    found += [inner for each in found for inner in members(each) if inner.name]

    assert [(each.name, each.first) for each in found] == [each[:2] for each in definitions(nodes)]
    # A comment after a definition counts as part of it.
    assert all(each.last >= last for each, (_, _, last) in zip(found, definitions(nodes), strict=True))
