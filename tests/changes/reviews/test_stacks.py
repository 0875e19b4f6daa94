from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from changes.reviews.stacks import Proposal, chained_stack, is_own_base, listed_stack


@pytest.mark.parametrize(
    ("description", "stack"),
    [
        ("Stack:\n* #9\n* __->__ #7\n* #5\n\nText\n* #1", [5, 7, 9]),
        ("See:\r\n* #7\r\n* #1\r\n\r\n栈:\r\n* __->__ #7 Title\r\n* #5", [5, 7]),
        ("* #9\n* __->__ #8", [7]),
        ("* #9\n* #7", [7]),
        ("", [7]),
    ],
)
def test_a_description_lists_its_stack_top_first(description, stack):
    assert listed_stack(7, description) == stack


def test_only_a_tools_branch_is_a_base_of_its_own():
    names = ["gh/me/12/base", "spr/me/main.faster-sum", "gh/me/12/head", "release/2.6", "main"]
    assert list(map(is_own_base, names)) == [True, True, False, False, False]


@given(st.lists(st.tuples(st.sampled_from(["", *"abcd"]), st.sampled_from("abcd")), min_size=1, max_size=6))
def test_in_any_tangle_of_branches_each_of_a_chain_is_based_on_the_one_before(branches):
    proposals = [Proposal(number, *each) for number, each in enumerate(branches)]
    chain = chained_stack(proposals[-1], proposals)
    assert len(set(chain)) == len(chain)
    assert proposals[-1].number in chain
    for below, above in pairwise(chain):
        assert proposals[below].head_branch == proposals[above].base_branch
