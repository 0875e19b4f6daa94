import json

import pytest
from django.core.management import call_command

from opcheck.core.errors import BadInput
from opcheck.recorded.calls import Call, dumps
from tests.opcheck.registry.trees import KERNELS, register


def test_an_op_that_a_recorded_call_reaches_is_checked(repo, tmp_path, capsys):
    base = repo.commit("Start")
    head = repo.commit("Add", {f"{KERNELS}/cpu/moe.cc": register("moe_gate") + register("moe_combine")})
    calls = tmp_path / "calls.jsonl"
    command = "triage", "--repo", str(repo.path), base, head, "--json", "--calls", str(calls)
    calls.write_text(dumps([Call("paddle.moe_combine", kernels=("moe_gate",))]))
    call_command(*command)
    found = json.loads(capsys.readouterr().out)

    assert (found["ops"], found["not_checked"]) == (["moe_combine", "moe_gate"], ["moe_combine"])
    calls.write_text("paddle.sum(x)")
    with pytest.raises(BadInput, match="Line 1 is not a recorded call"):
        call_command(*command)
