"""What decides which tests CI runs, and where."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import schedule
from tests.statements import covering, shape_of

RECORDS = st.dictionaries(
    st.sampled_from("abcdefgh"), st.tuples(st.integers(1, 99), st.lists(st.integers(0, 12), min_size=1))
)


def test_every_listed_path_exists():
    listed = (
        *schedule.SLOW,
        *schedule.NEXT,
        *schedule.ON_ONE_WORKER,
        *schedule.ON_BOTH_DATABASES,
        *(each.partition("::")[0] for each in schedule.THOROUGH),
    )
    assert [path for path in listed if not (Path(__file__).parent / path).exists()] == []


def test_a_worker_gets_a_whole_file_or_a_folder_with_one_fixture():
    tests = ("site/test_api.py::a", "site/test_routes.py::b", "bot/test_merges.py::c[x::y]")
    assert list(map(schedule.unit, tests)) == ["site/", "site/", "bot/test_merges.py"]


@given(RECORDS, st.sets(st.sampled_from("abcdefgh")))
def test_the_chosen_tests_send_every_statement_whatever_the_order_of_the_records(sent, wanted):
    def shapes(tests):
        return {shape for test in tests for shape in sent[test][1]}

    required = wanted & sent.keys()
    chosen = covering(sent, required)
    assert required <= chosen
    assert shapes(chosen) == shapes(sent)
    assert all(shapes(chosen - {test}) != shapes(sent) for test in chosen - required)
    assert covering(dict(reversed(sent.items())), required) == chosen


def test_of_two_tests_that_send_the_same_the_cheaper_is_chosen():
    assert covering({"dear": (900, [1, 2]), "cheap": (9, [1, 2]), "other": (99, [3])}, ()) == {
        "cheap",
        "other",
    }


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("WHERE id IN (%s) LIMIT 1", "WHERE id IN (%s, %s, %s) LIMIT 21", True),
        ("VALUES (%s, NULL)", "VALUES (%s, %s), (NULL, %s)", True),
        ("ORDER BY a ASC", "ORDER BY a DESC", False),
        ("WHERE a IS NULL", "WHERE a = %s", False),
    ],
)
def test_a_shape_leaves_out_only_the_values(one, other, same):
    assert (shape_of(one) == shape_of(other)) == same
