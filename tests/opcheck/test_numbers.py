import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.core.bound import Close, Exact
from opcheck.core.dtypes import BF16, F16, F32, DType, widen
from opcheck.core.expectation import Precision
from opcheck.core.stream import Stream
from opcheck.ops.creation.sampling import gaussian, uniform

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

VALUES = Stream(1).bell(256)


def check(expected, got, dtype):
    got = np.asarray(got, np.float64).astype(dtype.numpy)
    return expected.check("out", got, Precision((dtype,), dtype.arithmetic, dtype))


def test_the_stream_is_splitmix64():
    def reference(state):
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        return state ^ state >> 31

    key = 2**64 - 5
    assert Stream(key).bits(9).tolist() == [
        reference((key + n * 0x9E3779B97F4A7C15) % 2**64) for n in range(1, 10)
    ]


def test_the_bell_has_unit_variance():
    values = Stream.named("bell").bell(10**6)
    assert (values.mean(), values.var()) == pytest.approx((0, 1), abs=0.005)


@given(st.floats(width=32))
def test_bfloat16_rounding_agrees_with_ml_dtypes_from_float32(value):
    np.testing.assert_array_equal(BF16.round(np.array(value)), widen(np.float32(value).astype(BF16.numpy)))


def test_bfloat16_is_rounded_once():
    assert BF16.round(np.array(1 + 2.0**-8 + 2.0**-40)) == 1 + 2.0**-7


@given(st.floats(), st.sampled_from(DType))
def test_the_correctly_rounded_value_always_passes(value, dtype):
    value = np.array(value)
    assert check(Close(value, np.zeros(())), dtype.round(value), dtype).status == "pass"
    assert check(Exact(value), dtype.round(value), dtype).status == "pass"


@pytest.mark.parametrize(
    ("expected", "got", "status"),
    [
        (np.nan, 0, "wrong"),
        (0, np.nan, "wrong"),
        (np.inf, -np.inf, "wrong"),
        (np.inf, 65504, "wrong"),
        (1000, np.inf, "wrong"),
        (1e6, 65504, "wrong"),
        (1e6, -np.inf, "wrong"),
        (1e6, np.inf, "pass"),
    ],
)
def test_special_values(expected, got, status):
    value = np.array(float(expected))
    assert check(Close(value, np.abs(value)), got, F16).status == status


def test_an_extra_rounding_is_imprecise_and_truncation_is_wrong():
    expected = Close(VALUES * 1.3, np.abs(VALUES) * 1.3)
    assert check(expected, BF16.round(VALUES) * 1.3, BF16).status == "imprecise"
    assert check(expected, BF16.round(VALUES) * 1.3, F32).status == "wrong"
    ulp = BF16.ulp(expected.value)
    assert check(expected, np.trunc(expected.value / ulp) * ulp, BF16).status == "wrong"


def test_the_worst_element_is_the_furthest_beyond_its_own_bound():
    value = np.array([[1000.0, 1.0], [1.0, 1.0]])
    mismatch = check(Close(value, value), value + np.array([[1, 0], [0.5, 0]]), F32).mismatch
    assert (mismatch.index, mismatch.expected, mismatch.got, mismatch.count) == ((1, 0), 1, 1.5, 2)


def test_shape_and_type_are_checked_before_values():
    assert "shape" in check(Exact(VALUES), VALUES[None], F32).message
    assert "is float64" in Exact(VALUES).check("out", VALUES, Precision((F32,), F32, F32)).message


@given(st.integers(0, 5000), st.sampled_from(DType), st.integers(0, 2**32))
def test_a_right_generator_raises_no_alarm_at_any_size(count, dtype, seed):
    rng = np.random.default_rng(seed)
    assert (
        check(gaussian((count,), 2, 0.5, dtype, 0)["out"], rng.normal(2, 0.5, count), dtype).status == "pass"
    )
    on_a_grid = np.floor(rng.random(count) / dtype.eps * 2) * dtype.eps / 2
    assert check(uniform((count,), 0, 1, dtype, 0)["out"], on_a_grid, dtype).status == "pass"
