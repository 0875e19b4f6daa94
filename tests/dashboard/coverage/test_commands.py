import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from changes.git import GitError
from opcheck.core.errors import BadInput
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS, register

RELU = {f"{KERNELS}/gpu/relu.cu": register("relu", "GPU", "phi::dtype::bfloat16")}
TRUTH = Path(__file__).parents[4] / "shared/data/paddle-2.6.2-kernels.json"


@pytest.fixture
def run(repo, capsys):
    def command(name, *arguments):
        call_command(name, "--repo", str(repo.path), *arguments)
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return command


def test_kernels_lists_a_build(repo, run):
    repo.commit("Start", FRAMEWORK | {"paddle/fluid/operators/a_op.cc": "REGISTER_OP_CPU_KERNEL(a, K<int>);"})
    found = run("kernels", "main", "--profile", "ROCm", "--json")

    assert found["kernels"]["sum"] == {"cpu": ["float32"], "gpu": ["float16", "float32"]}
    assert "residual_norm" not in found["kernels"]
    assert found["legacy"] == {"a": {"cpu": ["int32"]}}
    assert f"residual_norm\tgpu\tfloat32\t{KERNELS}/gpu/norm_kernel.cu:2\n" in run("kernels", "main")


def test_a_framework_without_a_scanner_has_no_kernels_and_still_has_ops(repo, run):
    base, head = repo.commit("Start"), repo.commit("Add", {"lib/nn.py": "class LayerNorm: ..."})
    assert run("kernels", head, "--json").items() >= {"scanner": None, "kernels": {}}.items()
    assert run("triage", base, head, "--json")["ops"] == ["layer_norm"]


def test_triage_reads_a_branch_from_where_it_forked(repo, run):
    start = repo.commit("Start", FRAMEWORK)
    repo.commit("Trunk moves on", {f"{KERNELS}/cpu/abs.cc": register("abs")})
    repo.git("checkout", "-b", "topic", start)
    repo.commit(
        "Support bf16", {f"{KERNELS}/gpu/moe_gate.cu": register("moe_gate", "GPU", "phi::dtype::bfloat16")}
    )
    found, cells = run("triage", "main", "topic", "--json"), [["moe_gate", "gpu", "bfloat16"]]

    assert [each["rule"] for each in found["findings"]] == ["untested-kernel"]
    assert (found["ops"], found["bundled_pull_requests"]) == (["moe_gate"], [])
    assert [found["coverage"][key] for key in ("added", "removed", "untested")] == [cells, [], cells]
    assert run("triage", "topic", start, "--json")["coverage"]["removed"] == cells
    assert run("triage", "topic", "topic", "--json")["ops"] == []
    comment = run("triage", "main", "topic")
    assert "**Not checked**, as opcheck has no cases for it: `moe_gate`." in comment
    assert "- + `moe_gate` · cuda, rocm · `bfloat16` · no test found for `bfloat16`" in comment


def test_triage_names_the_pull_requests_that_a_change_bundles(repo, run):
    base = repo.commit("Start")
    for number in (7, 9):
        repo.commit(f"Work (#{number})", {str(number): "text"})
    assert run("triage", base, "main", "--json")["bundled_pull_requests"] == [7, 9]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["kernels", "nowhere"], "no such commit: 'nowhere'"),
        (["kernels", "main", "--profile", "tpu"], "invalid choice"),
        (["triage", "main", "--", "--output=x"], "no such commit"),
    ],
)
def test_bad_input_is_named(repo, run, arguments, message):
    repo.commit("Start")
    with pytest.raises((GitError, BadInput), match=message):
        run(*arguments)


def test_the_suite_imports_none_of_the_scan():
    code = "import sys, opcheck.cli, opcheck.running.session; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"opcheck.registry", "pcpp", "cmake_parser"} & set(modules)


@pytest.mark.skipif(
    not (TRUTH.exists() and os.environ.get("PADDLE_CLONE")),
    reason="needs ../shared, and a clone of Paddle in PADDLE_CLONE",
)
def test_the_scan_agrees_with_a_compiled_wheel(run):
    truth = json.loads(TRUTH.read_text())
    found = run(
        "kernels", "--repo", os.environ["PADDLE_CLONE"], truth["commit"], "--profile", "cuda", "--json"
    )
    expected, scanned = (
        {(name, on, dtype) for name, by in each["kernels"].items() for on in by for dtype in by[on]}
        for each in (truth, found)
    )
    assert len(expected & scanned) >= 0.99 * max(len(expected), len(scanned))
