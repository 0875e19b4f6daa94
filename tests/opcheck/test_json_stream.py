"""With a window of a few characters, every value is cut in every place."""

import io
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from opcheck.core import json_stream

texts = st.text('a"\\\n/u,[归😀\ud83d\ude00', max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
documents = st.builds(json.dumps, values, ensure_ascii=st.booleans(), indent=st.sampled_from([None, 1]))


def read(load, source, window=1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "WINDOW", window)
        patch.setattr(json_stream, "_DEEPEST", 100)
        try:
            return ascii(load(source))
        except ValueError:
            return "refused"


@given(documents, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32-be"]))
@example(json.dumps(["😀" * 5 + "\\" * 9, -1.5e-300, float("-inf")]), "utf-8")
def test_it_reads_what_json_reads(text, encoding):
    content = text.encode(encoding, "surrogatepass")
    for window in (1, 5, 7, 16):
        assert read(json_stream.load, io.BytesIO(content), window) == read(json.loads, content)


@given(documents, st.integers(0, 40), st.integers(0, 3), st.text('"\\,:]}[{e.1u \n', max_size=2))
def test_it_refuses_what_json_refuses(text, start, length, noise):
    damaged = text[:start] + noise + text[start + length :]
    for window in (1, 3, 8):
        assert read(json_stream.load, damaged, window) == read(json.loads, damaged)


def test_a_mistake_far_down_is_placed_in_the_whole_text():
    with pytest.raises(ValueError, match=r"line 1001 \(char 1004001\)"):
        json_stream.load("[" + f'"{"a" * 1000}",\n' * 1000 + "?]")
