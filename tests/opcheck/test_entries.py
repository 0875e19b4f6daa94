"""All that an entry can declare, through the harness: on the NumPy target, on PyTorch, and with faults."""

import ast
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck import op_files
from opcheck.core.bound import Close, Exact, Integers
from opcheck.core.dtypes import ALL_TYPES, COMPLEX64, F32, FLOAT8S, INT64, from_wire, to_wire, widen
from opcheck.core.expectation import Precision
from opcheck.core.selection import Selection
from opcheck.ops import OPS
from opcheck.running.adapter import find_adapter
from opcheck.running.harness import wire
from opcheck.running.launch import Launch
from opcheck.running.repro.excerpt import defined
from opcheck.running.repro.script import PRELUDE
from opcheck.running.session import run_suite
from opcheck.suite import find, select
from tests.opcheck.scripts import reproduce
from tests.opcheck.test_frameworks import launch_of
from tests.opcheck.toy import create_toy
from tests.released.record import read

MANY = Path(__file__).with_name("many_ops.py")
OWN = Selection(ops=tuple(op.name for op in op_files.load(MANY).ops))
NUMPY = Launch("numpy", sys.executable, ops_file=MANY)
WRONG = """
import ml_dtypes
import numpy as np

def to_tensor(array, dtype, requires_grad):
    return array.view(getattr(ml_dtypes, dtype)) if dtype.startswith("float8") else array

def to_numpy(tensor):
    return (tensor.view(np.uint8), tensor.dtype.name) if "float8" in tensor.dtype.name else tensor

def vjp(function, inputs, upstream):
    assert function(*inputs).shape == upstream.shape
    return list(upstream[::-1])

op_negative = lambda x: (-x.astype(float)).astype(x.dtype)
op_complex_product = lambda x, y: (x * y).conj()
op_either = lambda x, y: x ^ y
op_to_float8 = lambda x, to: (x * 1.1).astype(getattr(ml_dtypes, to))
op_masked_select = lambda x, mask: x.ravel()
op_unique = lambda x: (np.unique(x), np.ones(np.unique(x).size, np.int64))
op_unbind = lambda x: list(x[::-1])
op_scale = lambda x, factor: x
op_stack = lambda xs: np.stack(xs)
"""


def test_the_numpy_target_passes_every_op_with_no_code_of_its_own():
    plain = [case.id for case in select(Selection(), MANY) if np.prod(case.setup.shape) < 3000]
    report = run_suite(NUMPY, Selection(ids=tuple(plain)))
    assert {case.op for case in report.cases} == {*OWN.ops, *(op.name for op in OPS)}
    assert [case for case in report.cases if case.status != "pass"] == []


def test_pytorch_passes_them_in_every_type():
    report = run_suite(replace(launch_of("torch"), ops_file=MANY), OWN)
    assert [case for case in report.cases if case.status != "pass"] == []
    assert {case.id.split("/")[2] for case in report.cases} == {*ALL_TYPES} - {
        "float64",
        "float16",
        "bfloat16",
    }


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ("negative/forward/int64/extremes", r"is -?\d{17,}, expected -?\d{17,}"),
        ("complex_product/forward/complex64/basic", r"out\.imag\["),
        ("either/forward/bool/basic", r"is 0, expected 1"),
        ("to_float8/forward/float8_e4m3fn/basic", r"out\["),
        ("masked_select/forward/float32/basic", r"has shape"),
        ("unique/forward/int32/basic", r"counts\["),
        ("unbind/forward/float32/basic", r"out\.\d\["),
        ("scale/forward/float32/basic", r"out\["),
        ("stack/backward/float32/basic", r"xs\.[02]\.grad\["),
    ],
)
def test_a_wrong_one_is_found_and_its_script_shows_it(tmp_path, capsys, case, complaint):
    toy = create_toy(tmp_path, adapter=WRONG)
    options = ("--target", toy.target, "--path", toy.paths[0], "--ops", MANY)
    _, result = reproduce(tmp_path, case, sys.executable, *options)
    assert re.search(f"Still wrong .*{complaint}", capsys.readouterr().err)
    assert result.stderr.splitlines()[-1] == "AssertionError"


def test_each_input_has_its_own_type_values_and_gradient():
    case = find("take/backward/float32/basic", ops_file=MANY)
    index = case.arrays()["index"]
    assert (index.dtype, case.differentiated) == (np.int64, ["x"])
    assert 0 <= index.min() < index.max() < 33
    assert 0 < find("masked_select/forward/float32/nan", ops_file=MANY).arrays()["mask"].mean() < 1


@given(st.integers(-(2**63), 2**63 - 2))
def test_an_integer_that_is_off_by_one_is_wrong_at_any_size(value):
    right, off, precision = np.int64([value + 1]), np.int64([value]), Precision((INT64,), F32, INT64)
    for expectation in (Integers(right, ("int64",)), Exact(right)):
        assert expectation.check("out", right, precision).status == "pass"
        assert expectation.check("out", off, precision).status == "wrong"


def test_an_imaginary_part_is_not_dropped():
    value, precision = np.array([1 + 2j]), Precision((COMPLEX64,), F32, COMPLEX64)
    for expectation in (Close(value, np.abs(value)), Exact(value)):
        assert expectation.check("out", np.complex64([1 + 2j]), precision).status == "pass"
        assert expectation.check("out", np.complex64([1]), precision).mismatch.output == "out.imag"


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_every_type_crosses_the_wire_under_its_own_name(dtype):
    sent = np.arange(6).reshape(2, 3).astype(dtype.numpy)
    message = bytearray(b"".join(wire.pack({}, {"x": to_wire(sent).T})))
    assert f'"{dtype}"'.encode() in message

    def take(size):
        taken, message[:size] = message[:size], b""
        return taken

    got = from_wire(wire.unpack(take, 1000)[1]["x"])
    assert (got.dtype, got.tobytes()) == (sent.dtype, sent.T.tobytes())


@pytest.mark.parametrize("dtype", FLOAT8S)
def test_float8_rounds_to_its_nearest_value_and_a_script_reads_its_bits(dtype):
    bits = np.arange(256, dtype=np.uint8)
    values = widen(bits.view(dtype.numpy))
    exec(PRELUDE, script := {})
    np.testing.assert_array_equal(script["values_of"](bits, dtype), values)
    ordered = np.unique(values[np.isfinite(values)])
    middle = (ordered[:-1] + ordered[1:]) / 2
    np.testing.assert_array_equal(dtype.round(np.nextafter(middle, np.inf)), ordered[1:])
    np.testing.assert_array_equal(dtype.round(middle), widen(middle.astype(np.float32).astype(dtype.numpy)))


@pytest.mark.parametrize("target", ["paddle", "sample", "tinygrad", "torch"])
def test_a_file_that_extends_a_target_finds_every_released_name(target):
    [source] = find_adapter(target).sources
    functions = {each.name: each for each in ast.parse(source).body if isinstance(each, ast.FunctionDef)}
    names = defined([source])
    for name, form in read("names")[f"opcheck.targets.{target}"].items():
        assert name in names
        assert not form or [each.arg for each in functions[name].args.args] == form[0]
