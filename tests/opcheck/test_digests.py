"""Which ops an edit gives a new digest. One that wrongly stays would blame an innocent change."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import opcheck
from opcheck.digests import op_digests
from opcheck.ops import OPS
from tests.opcheck.test_op_files import DOUBLE, HEAD, examples, written

EVERY = {op.name for op in OPS}
TRIPLE = DOUBLE.replace("double", "triple").replace("2 * x", "FACTOR * x")


def moved(before, after):
    return {name for name in after if before.get(name) != after[name]}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(Path(opcheck.__file__).parent, tmp_path / "opcheck")


def digests_of(copy):
    code = "import json, opcheck.digests as d; print(json.dumps(d.op_digests('torch')))"
    return json.loads(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=copy.parent))


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_a_new_op_is_one_entry_and_editing_it_moves_no_other(copy):
    family = copy / "ops" / "elementwise" / "added.py"
    family.write_text(examples()[0].replace('"tanh"', '"added"'), "utf-8")
    added = digests_of(copy)
    assert moved(op_digests("torch"), added) == {"added"}
    edit(family, "np.abs(np.tanh(x))", "2 * np.abs(np.tanh(x))")
    assert moved(added, digests_of(copy)) == {"added"}


@pytest.mark.parametrize(
    ("edits", "ops"),
    [
        (
            [
                ("targets/torch.py", "# Writing this much", "# So much"),
                ("core/bound.py", '"""K. The error', '"""The error'),
                ("targets/paddle.py", "2**30", "2**29"),
                ("table.py", "= 200", "= 100"),
                ("ops/creation/cast.py", "F64 if setup.dtype is F32 else F32", "F64"),
                ("ops/creation/full.py", "torch.full(", "torch.fill("),
                ("ops/elementwise/exponentials.py", "np.abs(np.expm1(x))", "2"),
            ],
            {"cast", "full", "full_batch_size_like", "expm1"},
        ),
        ([("targets/torch.py", "2**30", "2**29")], EVERY),
        ([("core/bound.py", "BASE_FACTOR = 32", "BASE_FACTOR = 33")], EVERY),
        ([("running/harness/calls.py", "array.T.copy()", "array.T")], EVERY),
    ],
    ids=["comments-helpers-bindings", "target", "core", "harness"],
)
def test_an_edit_moves_the_ops_that_it_can_reach(copy, edits, ops):
    for name, old, new in edits:
        edit(copy / name, old, new)
    assert moved(op_digests("torch"), digests_of(copy)) == ops


@pytest.mark.parametrize(
    ("text", "ops"),
    [
        (f"FACTOR = 3\nOPS = [{DOUBLE}, {TRIPLE}]", {"triple"}),
        (f"FACTOR = 1\nFACTOR += 3\nOPS = [{DOUBLE}, {TRIPLE}]", {"double", "triple"}),
        (f"FACTOR = 3\nOPS = [{DOUBLE}]\nOPS.append({TRIPLE})", {"double", "triple"}),
        (f"FACTOR = 3\nOPS = [*[{TRIPLE}], {DOUBLE}]", {"double", "triple"}),
        ("OPS = [extend('sum', variants={'mine': change(shape=(3,))})]", {"sum"}),
    ],
    ids=["items", "effect", "appended", "starred", "extended"],
)
def test_an_edit_of_an_op_file_moves_its_own_ops_and_errs_toward_more(tmp_path, text, ops):
    before = op_digests("torch", written(tmp_path, HEAD + text))
    assert moved(before, op_digests("torch", written(tmp_path, HEAD + text.replace("3", "4")))) == ops
    assert moved(op_digests("torch"), before) - {"double", "triple"} == ops & EVERY
