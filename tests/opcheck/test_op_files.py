"""Users' own ops on the command line, and adapters that test a library."""

import json
import linecache
import re
import sys
from pathlib import Path

import pytest

from opcheck import op_files
from opcheck.cli import main
from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection
from opcheck.ops.declare import extend
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from tests.opcheck.toy import create_toy

HEAD = "import numpy as np\nfrom opcheck.ops.declare import *\n"
DOUBLE = 'Op("double", (Input("x"),), lambda x: {"out": Close(2 * x, np.abs(2 * x))})'
BASIC = "double/forward/float32/basic"


def examples():
    return re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/ops.md").read_text("utf-8"), re.S
    )


def written(folder, text, encoding="utf-8"):
    (folder / "ops.py").write_bytes(text.encode(encoding))
    return folder / "ops.py"


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
@pytest.mark.parametrize(("factor", "status"), [(2, 0), (3, 1)])
def test_an_op_is_run_through_the_adapter_however_its_file_was_saved(
    tmp_path, capsys, ending, encoding, factor, status
):
    file = written(tmp_path, f"{HEAD}# 两倍\nOPS = [{DOUBLE}]\n".replace("\n", ending), encoding)
    toy = create_toy(tmp_path, adapter=f"def op_double(x):\n    return {factor} * x")
    options = ["--target", toy.target, "--path", str(toy.paths[0]), "--ops", str(file), "-k", BASIC, "--json"]
    assert main(["run", "--op", "double", *options]) == status
    assert [case["id"] for case in json.loads(capsys.readouterr().out)["cases"]] == [BASIC]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("OPS = [Op(]", "ops.py:3: SyntaxError"),
        ("\nOPS = [nothing]", "ops.py:4: NameError"),
        ("raise SystemExit", "ops.py:3: SystemExit"),
        ("ops = []", "ops.py: an op file needs a list OPS"),
        ("OPS = ['double']", "ops.py:3: an op file needs a list OPS"),
        (f"OPS = [{DOUBLE}] * 2", "ops.py:3: OPS holds double twice"),
        (f"OPS = [\n{DOUBLE.replace('double', 'my op')}]", "ops.py:4: ValueError: an op's name"),
        ('OPS = [Op("a", Input("x"), dict)]', "ops.py:3: TypeError: the inputs of a"),
        ('OPS = [Op("a", (Input("x", (4, 4)),), dict)]', "ops.py:3: TypeError: the shape of x"),
        (f"OPS = [\n{DOUBLE},\nOp('a', (Input('x'),), lambda y: y)]", "ops.py:5: TypeError"),
        ("OPS = [Op('a', (Input('x'),), lambda x: 2 * x)]", "ops.py:3: TypeError: an oracle returns a dict"),
        ("def f(x):\n    return x.nope\nOPS = [Op('a', (Input('x'),), f)]", "ops.py:4: AttributeError"),
        ("OPS = [extend('summ')]", "ops.py:3: ValueError: there is no built-in op 'summ'"),
        ("OPS = [extend('sum', variants={'a/b': change()})]", "ops.py:3: ValueError: a variant's name"),
        ("OPS = [extend('sum', variants={'a': lambda s: 1 / 0})]", "ops.py:3: ZeroDivisionError"),
        (
            "OPS = [extend('sum', bindings={'mine': 'x'})]",
            "ops.py:3: ValueError: 'mine' is no built-in target",
        ),
        ("OPS = [extend('sum', bindings={'torch': 'x.sum('})]", "ops.py:3: SyntaxError"),
        ("OPS = [extend('sum', bindings={'torch': lambda x: x})]", "ops.py:3: ValueError: a binding is"),
        ("#" * 2**20, "larger than the 1 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_gets_one_line_with_its_place(tmp_path, capsys, text, said):
    assert main(["list", "--ops", str(written(tmp_path, HEAD + text))]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert said in line


def test_a_file_is_run_once_wherever_it_lies_and_a_mistake_names_the_present_path(tmp_path):
    text = f"{HEAD}with open({str(tmp_path / 'runs')!r}, 'a') as runs: runs.write('.')\nOPS = [{DOUBLE}]"
    for name in "abc":
        (folder := tmp_path / name).mkdir()
        op_files.load(written(folder, text))
        with pytest.raises(BadInput, match=f"^{re.escape(str(folder))}/ops.py:3: NameError"):
            op_files.load(written(folder, HEAD + "nothing"))
    assert (tmp_path / "runs").read_text() == "."
    assert not [name for name in linecache.cache if name.startswith(str(tmp_path))]


def test_an_oracle_that_fails_on_some_case_blames_nobody_and_says_where(tmp_path):
    file = written(
        tmp_path, HEAD + "OPS = [Op('peak', (Input('x'),), lambda x: {'out': Exact(x * x.max())})]"
    )
    toy = create_toy(tmp_path, adapter="op_peak = lambda x: x", ops_file=file)
    [case] = run_suite(toy, Selection(ids=("peak/forward/float32/empty-axis-0",))).cases
    assert case.status == "skipped"
    assert "ops.py:3: ValueError" in case.message


def test_a_file_adds_cases_and_arguments_to_a_built_in_op(tmp_path):
    text = """
from opcheck.ops.reduction.sums import SUM

def forward(x, axis, keepdim, start=0):
    total = SUM.forward(x, axis, keepdim)["out"]
    return {"out": Close(total.value + start, total.scale + start, total.terms)}

OPS = [extend("sum", forward=forward, backward=None, variants={"start": change(attributes={"start": 5})})]
"""
    ids = ("sum/forward/float32/basic", "sum/forward/float32/all-axes", "sum/forward/float32/start")
    for added, statuses in (("start", ["pass"] * 3), ("0", ["pass", "pass", "wrong"])):
        adapter = f"def op_sum(x, axis, keepdim, start=0):\n    return toy.total(x, axis, keepdim) + {added}"
        toy = create_toy(tmp_path, adapter=adapter, ops_file=written(tmp_path, HEAD + text))
        assert [case.status for case in run_suite(toy, Selection(ids=ids)).cases] == statuses


def test_a_built_in_binding_is_not_called_with_an_argument_that_it_never_knew():
    assert extend("sum", attributes={"keepdim": True}).bindings
    assert extend("sum", attributes={"start": 0}, bindings={"torch": "x"}).bindings == {"torch": "x"}


@pytest.mark.parametrize(("example", "ops"), [(0, ("tanh",)), (1, ("fused_rms_norm",))])
def test_the_manuals_entries_pass_on_numpy(tmp_path, example, ops):
    file = written(tmp_path, examples()[example] + "OPS = [TANH]" * (example == 0))
    report = run_suite(Launch("numpy", sys.executable, ops_file=file), Selection(ops=ops))
    assert {case.status for case in report.cases} == {"pass"}


@pytest.mark.parametrize(
    ("header", "status", "inherited"),
    [
        ('EXTENDS = "numpy"\nFRAMEWORK = "toy"', "pass", ("mean",)),
        ('TENSORS_FROM = "numpy"\nFRAMEWORK = "toy"', "unsupported", ()),
        ('EXTENDS = "numpy"', "pass", ()),
    ],
)
def test_an_op_that_runs_none_of_a_librarys_code_is_marked_or_left_out(tmp_path, header, status, inherited):
    toy = create_toy(tmp_path)
    Path(toy.target).write_text(f"import toy\n{header}\nop_sum = toy.total\n")
    report = run_suite(toy, Selection(ids=("sum/forward/float32/basic", "mean/forward/float32/basic")))
    assert ([case.status for case in report.cases], report.inherited) == (["pass", status], inherited)
