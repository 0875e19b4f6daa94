import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from opcheck.cli import main
from opcheck.core.dtypes import DType, to_wire
from opcheck.running.repro.literals import array_source
from opcheck.running.repro.script import PRELUDE
from opcheck.sample.planted import FAULTS
from opcheck.sample.source import source, write
from tests.opcheck.scripts import reproduce, run_script
from tests.opcheck.toy import FIRST, create_toy


@pytest.mark.parametrize(
    ("fault", "case"),
    [
        ("mean's gradient term dropped", "layer_norm/backward/float32/odd-width+transposed"),
        ("bfloat16 accumulator", "sum/forward/bfloat16/row-of-ones"),
        ("NaN rounds to infinity", "cast/forward/bfloat16/nan"),
        ("expm1 as exp - 1", "expm1/forward/bfloat16/all-patterns"),
        ("cast loses the sign of zero", "cast/forward/float32/signed-zeros"),
        ("strides ignored", "sum/forward/float32/transposed"),
        ("input overwritten", "layer_norm/forward/float32/inputs-unchanged"),
        ("0-d becomes 1-d", "sum/forward/float32/0-d"),
        ("statistics saved in 16 bits", "fused_layer_norm/forward/float16/basic"),
        ("int8 truncates", "fused_layer_norm/forward/float32/int8"),
        ("mean of nothing divides by zero", "mean/forward/float32/empty-axis-1"),
        ("uniform reaches its end", "uniform/forward/bfloat16/basic"),
        ("gaussian is a sum of two uniforms", "gaussian/forward/float32/basic"),
        ("gaussian repeats each draw", "gaussian/forward/float32/basic"),
    ],
)
def test_a_script_fails_with_the_fault_and_passes_without(tmp_path, fault, case):
    write(source(FAULTS[fault].edits), tmp_path)
    script, result = reproduce(tmp_path, case, sys.executable, "--target", "sample", "--path", tmp_path)
    assert result.stderr.splitlines()[-1].startswith(("AssertionError", "ZeroDivisionError"))
    assert len(script.read_text()) < 3000
    write(source(), tmp_path)
    assert run_script(script, sys.executable).returncode == 0


@pytest.mark.parametrize(
    ("code", "case", "shape"),
    [
        ("def before(x):\n    if x.shape[-1] > 40: os.abort()", "sum/forward/float32/odd-width", "(1, 48)"),
        (
            "def before(x):\n    x *= 1 + next(n) * 2**-22\nn = iter([0, 1] * 999)",
            "sum/forward/float32/twice",
            "(1, 1)",
        ),
    ],
)
def test_a_crash_and_a_race_are_shrunk_too(tmp_path, code, case, shape):
    launch = create_toy(tmp_path, code)
    script, result = reproduce(
        tmp_path, case, sys.executable, "--target", launch.target, "--path", *launch.paths
    )
    assert result.returncode
    assert f".reshape({shape})" in script.read_text()


def test_a_passing_case_has_no_script(tmp_path, capsys):
    launch = create_toy(tmp_path)
    assert main(["repro", FIRST, "--target", launch.target, "--path", str(launch.paths[0])]) == 1
    assert capsys.readouterr().out == ""


@given(st.data(), st.sampled_from(DType))
def test_a_literal_gives_back_the_same_bits(data, dtype):
    shapes = npst.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=20)
    array = data.draw(npst.arrays(f"u{dtype.numpy.itemsize}", shapes)).view(dtype.numpy)
    names = {}
    exec(PRELUDE, names)
    rebuilt, wire = eval(array_source(array), names), to_wire(array)
    assert (rebuilt.dtype, rebuilt.shape, rebuilt.tobytes()) == (wire.dtype, wire.shape, wire.tobytes())
