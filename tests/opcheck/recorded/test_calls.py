"""The file of calls, and the cases that it gives."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opcheck.core.errors import BadInput
from opcheck.core.report_json import CASE_ID
from opcheck.core.selection import Selection, Tier
from opcheck.digests import op_digests
from opcheck.recorded import calls
from opcheck.recorded.calls import Call, Tensor
from opcheck.recorded.cases import cases_of
from opcheck.running.harness.recorded import plain

MATRIX = Tensor((2, 2), "float32", (1.0, "nan", -0.5, 3))
CALL = Call("lib.add", [{"tensor": 0}, {"tensor": 1}], {"dtype": "float32"}, (MATRIX, MATRIX), ("float32",))
OTHER = Call("lib.add", [{"tensor": 0}, 2], {}, (Tensor((3,), "int64", range=(0, 7)),), ("int64",))
LINE = calls.dumps([CALL])

numbers = st.integers() | st.floats(allow_nan=False)
arguments = st.recursive(
    st.none() | st.booleans() | numbers | st.just(...) | st.sampled_from(["mean", "...ij,jk->ik", 1j]),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.builds(slice, inner, inner),
    max_leaves=6,
)
junk = st.recursive(
    st.none() | st.booleans() | numbers | st.sampled_from(["tensor", "float32", "nan", "a.b", "/", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["tensor", "tuple", "slice", "dtype", "complex"]), inner, max_size=2
        )
    ),
    max_leaves=5,
)


@given(arguments)
def test_an_argument_comes_back_as_it_was(value):
    text = json.dumps(plain.encode(value, other=None), allow_nan=False)
    assert repr(plain.decode(json.loads(text), {})) == repr(value)


@settings(max_examples=300)
@given(st.sampled_from([*vars(CALL), *vars(MATRIX), "format"]), junk)
def test_any_line_is_refused_or_gives_cases_that_can_be_made(member, value):
    document = json.loads(LINE)
    (document["tensors"][0] if member in vars(MATRIX) else document)[member] = value
    try:
        loaded = calls.loads(json.dumps(document))
    except BadInput:
        return
    for case in cases_of(loaded, Selection(basic_calls=True)):
        assert CASE_ID.fullmatch(case.id)
        assert [each.shape for each in case.arrays().values()][: len(case.shapes)] == list(case.shapes)


@pytest.mark.parametrize("saved", [LINE, f"\ufeff{LINE}", f"\n{LINE}\n".replace("\n", "\r\n"), LINE.strip()])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "calls").write_bytes(saved.encode())
    assert calls.load(tmp_path / "calls") == (CALL,)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (LINE.encode("utf-16"), "must be UTF-8"),
        (LINE + LINE[:30], "Line 2 is not a recorded call"),
        (LINE.replace('"format":1', '"format":2'), "format 2"),
        (LINE.replace('"dtype":"float32"}', '"device":"disk:/x"}'), "could be a path"),
        (LINE.replace("lib.add", "eval(1).x"), "dotted name"),
        (LINE.replace("[2,2]", "[100000,100000]"), "elements"),
        (LINE.replace('{"tensor":1}', "[" * 50 + "]" * 50), "too deep"),
        (LINE.replace('{"tensor":1}', "[" * 100_000), "Line 1"),
        (LINE * (calls.MAX_CALLS_AN_API + 1), "more than 64 calls"),
        ("{}\n" * (calls.MAX_CALLS + 1), "20000 calls"),
    ],
    ids=lambda value: value[:20] if len(value) < 40 else "",
)
def test_a_bad_file_is_refused_with_its_cause(text, complaint):
    with pytest.raises(BadInput, match=complaint):
        calls.loads(text)


def ids(recorded, **selection):
    return [case.id for case in cases_of(recorded, Selection(**selection))]


def test_ids_are_unique_and_stay_when_other_calls_come():
    third = Call("lib.add", [{"tensor": 0}, 3.5], {}, (MATRIX,))
    full = ids([CALL, third, OTHER, OTHER], tier=Tier.FULL)
    assert len(set(full)) == len(full)
    assert set(ids([CALL], basic_calls=True)) < set(ids([CALL])) < set(ids([CALL, OTHER])) < set(full)
    assert {"lib.add/forward/bfloat16/basic", "lib.add/backward/float32/frozen-x1"} < set(ids([CALL]))


def test_a_type_among_the_arguments_follows_the_data():
    [case] = cases_of([CALL], Selection(), "lib.add/forward/float16/basic".__eq__)
    assert case.arguments()[1] == {"dtype": "float16"}
    assert {each.dtype.name for each in case.arrays().values()} == {"float16"}


def test_another_recording_moves_only_the_digests_of_the_apis_that_differ(tmp_path):
    def digests(*recorded):
        (tmp_path / "calls").write_text(calls.dumps([*recorded, Call("lib.ones")]))
        return op_digests("sample", None, tmp_path / "calls")

    before, after = digests(CALL), digests(CALL, OTHER)
    assert [name for name in before if before[name] != after[name]] == ["lib.add"]
