"""What needs no database: packing, words, thinning and charts."""

import math
from datetime import UTC, datetime
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.insights import charts, packing
from dashboard.insights.queries.refs import ChangeRef
from dashboard.insights.queries.series import Line, Point, Sample, simplified
from dashboard.insights.words import asked_words, indexed_words
from dashboard.models.packed_numbers import number_of, pack_numbers, unpack_codes


@pytest.fixture(autouse=True)
def _server():
    """In place of the one that sets up a database."""


@given(st.lists(st.none() | st.sampled_from([0, math.inf]) | st.floats(1e-30, 1e30)))
def test_numbers_come_back_nearly_and_in_order(numbers):
    codes = unpack_codes(pack_numbers(numbers))
    assert [number_of(code) for code in codes] == [
        each and pytest.approx(each, rel=0.0014, abs=0) for each in numbers
    ]
    known = sorted((number, code) for number, code in zip(numbers, codes, strict=True) if number is not None)
    assert all(one[1] <= other[1] for one, other in pairwise(known))


@given(st.sets(st.text("ab_/.!~", min_size=1, max_size=5)))
def test_each_case_lies_in_its_op_and_in_no_other(ids):
    layout = packing.Layout(tuple(sorted(ids)))
    found = [(op, id) for op, part in layout.ops.items() for id in layout.ids[part] if "/" in id]
    assert sorted(found) == sorted((id.partition("/")[0], id) for id in ids if "/" in id)
    assert all(layout.ids[layout.only(id)] == (id,) for id in ids)
    assert layout.ids[layout.only("absent")] == ()


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("layer_norm", "Fix LayerNorm"),
        ("LAYERNORM", "fix fused_layer_norm_grad"),
        ("conv", "Add conv2d"),
        ("kernels", "[PHI] a kernel"),
        ("文档", "【Docs】修复文档中的错误"),
        ("错", "修复文档中的错误"),
        ("修复bf16", "bf16：修复精度"),
        ("ＸＰＵ", "xpu"),
    ],
)
def test_a_title_is_found_however_its_words_are_typed(typed, title):
    assert set() < set(asked_words(typed)) <= indexed_words(title)


@given(st.text(max_size=60))
def test_any_title_finds_itself(title):
    assert set(asked_words(title)) <= indexed_words(title)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=60), st.integers(4, 70))
def test_a_thinned_line_keeps_its_end_and_with_room_every_move(values, most):
    samples = [Sample(at, value) for at, value in enumerate(values)]
    kept = simplified(samples, most)
    assert len(kept) <= most
    assert kept[-1] == samples[-1]
    if most >= len(samples):
        assert [
            next(each.value for each in reversed(kept) if each.position <= at) for at, _ in enumerate(values)
        ] == values


@pytest.mark.parametrize("values", [[0], [None, 1e12], [0.5, 250, 1e-9], [3, 3]])
def test_a_chart_links_each_point_and_holds_nothing_that_the_policy_forbids(values):
    title = '</title><script>"\x07'
    change = ChangeRef(1, "a" * 40, 7, title, "", "unchanged", datetime(2024, 6, 3, tzinfo=UTC), "/to?a&b")
    lines = [
        Line(title[:-1], [Point(at, value, "wrong", change) for at, value in enumerate(values)]),
        Line("b", []),
    ]
    for chart in (
        charts.error_chart(title[:-1], lines),
        charts.time_chart("t", lines),
        charts.count_chart("c", lines, ""),
    ):
        nodes = list(ElementTree.fromstring(chart.svg).iter())
        tags = [node.tag.rpartition("}")[2] for node in nodes]
        assert not {"script", "style"} & {*tags, *(name for node in nodes for name in node.attrib)}
        links = [node for node, tag in zip(nodes, tags, strict=True) if tag == "a"]
        assert [list(link.attrib.values()) for link in links] == [["/to?a&b"]] * len(values)
