import ast
import json

from opcheck.cli import main
from opcheck.ops import OPS
from opcheck.running.bindings import parameters_of, source_of_binding


def test_the_ops_are_listed_by_family_with_what_an_adapter_gets(capsys):
    assert main(["ops"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Norms"
    assert {
        "  op_sum(x, axis=-1, keepdim=False)",
        "  op_add(x: tensor | number, y: tensor | number)",
        "  op_stack(xs: list, dim=0)",
        "  op_sort(x, axis=-1, descending=False) -> out, indices",
    } <= set(lines)
    assert any("attn_mask: tensor | None" in line for line in lines)

    assert main(["ops", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["ops"]
    assert [each["name"] for each in listed] == [op.name for op in OPS]


def test_every_binding_takes_its_ops_arguments():
    for op in OPS:
        for target in op.bindings:
            [function] = ast.parse(source_of_binding(op, target)).body
            taken = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
            assert taken <= set(parameters_of(op)), (op.name, target)
            assert function.args.kwarg or taken == set(parameters_of(op)), (op.name, target)
