"""Repeats against cases that fail at known rates."""

import random

import pytest
from scipy.stats import fisher_exact

from opcheck.core.evidence import Tally, fisher
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.rounds import REPEATS, confirmed
from opcheck.core.verdict import Move, compare

IDS = [f"op{number}/case" for number in range(100)]


def judged(base_rate, head_rate):
    """Of the cases that first pass at the baseline and fail at the head: the shares that end in each way."""
    chance, tries = random.Random(0), []

    def side(rate, ids, times):
        drawn = {
            id: [Status.WRONG if chance.random() < rate else Status.PASS for _ in range(times)] for id in ids
        }
        return [Report(tuple(CaseResult(id, own[0], outcomes=tuple(own)) for id, own in drawn.items()))]

    def play(wanted):
        tries.append(sum(wanted.turns))
        return side(base_rate, wanted.ids, tries[-1]), side(head_rate, wanted.ids, tries[-1])

    cases = confirmed(compare(*side(0, IDS, 1), *side(1, IDS, 1)), 60, play).cases
    assert sum(tries) <= sum(REPEATS)
    blamed = sum(case.move is Move.REGRESSED for case in cases)
    return blamed / len(IDS), sum(case.suspect for case in cases) / len(IDS)


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.5])
def test_a_case_that_is_equally_flaky_on_both_sides_is_hardly_ever_blamed(rate):
    assert judged(rate, rate)[0] <= 0.01


@pytest.mark.parametrize(("base_rate", "head_rate"), [(0, 1), (0.05, 1), (0, 0.3), (0.05, 0.6)])
def test_a_case_that_fails_far_more_often_is(base_rate, head_rate):
    assert judged(base_rate, head_rate)[0] >= 0.98


def test_a_rare_failure_of_the_head_alone_is_blamed_or_at_least_suspect():
    blamed, suspect = judged(0, 0.08)
    assert min(blamed, suspect) > 0
    assert blamed + suspect == pytest.approx(1)


@pytest.mark.parametrize(
    "table", [(7, 7, 0, 7), (6, 6, 0, 7), (10, 27, 1, 27), (3, 147, 9, 147), (0, 7, 0, 7)]
)
def test_the_chance_is_fishers(table):
    bad, tries, other_bad, other_tries = table
    expected = fisher_exact([[bad, tries - bad], [other_bad, other_tries - other_bad]], "greater").pvalue
    assert fisher(Tally(bad, tries), Tally(other_bad, other_tries)) == pytest.approx(expected)
