import contextlib
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from opcheck.running.harness import wire

arrays = npst.arrays(st.sampled_from(wire.DTYPES), npst.array_shapes(min_dims=0, min_side=0))
values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["float32", "object"]),
    lambda inner: st.lists(inner, max_size=3),
)


def unpack(data, limit=2**20):
    stream = io.BytesIO(data)
    return wire.unpack(lambda size: bytearray(stream.read(size).ljust(size, b"\0")), limit)


@given(arrays)
def test_an_array_keeps_its_bits(array):
    header, received = unpack(b"".join(wire.pack({"key": 1}, {"x": array.T})))
    assert header == {"key": 1}
    assert (received["x"].dtype, received["x"].shape) == (array.dtype, array.T.shape)
    assert received["x"].tobytes() == array.T.tobytes()


@given(values)
def test_any_header_is_a_message_or_a_value_error(listed):
    text = json.dumps({"arrays": [listed]}).encode()
    with contextlib.suppress(ValueError):
        unpack(wire.LENGTH.pack(len(text)) + text)


def test_too_much_is_refused_before_it_is_read():
    with pytest.raises(ValueError, match="far more"):
        unpack(next(wire.pack({}, {"x": np.broadcast_to(0.0, (2**40,))})))
