"""Which known failures are run again."""

import random

import pytest

from dashboard.judging import rechecks
from dashboard.judging.rechecks import KnownFailure, choose_cases


@pytest.fixture(autouse=True)
def _server():
    """In place of the one that sets up a database."""


def test_it_leaves_out_what_has_run_was_asked_for_or_cannot_run():
    failures = [KnownFailure(id, 3, False) for id in ("sum/due", "sum/asked", "exp/lacking")]
    assert choose_cases([*failures, KnownFailure("sum/ran", 4, True)], 4, {"sum"}, {"sum/asked"}) == [
        "sum/due"
    ]


@pytest.mark.parametrize("seed", range(5))
def test_past_the_limit_what_broke_comes_first_and_the_others_take_turns(seed, monkeypatch):
    monkeypatch.setattr(rechecks, "MOST_CASES", 10)
    draw = random.Random(seed)
    last_run = {f"sum/{number}": draw.randrange(5) for number in range(30)}
    broke = set(draw.sample(sorted(last_run), 5))
    for position in range(5, 10):
        failures = [KnownFailure(id, at, id in broke) for id, at in last_run.items()]
        chosen = choose_cases(failures, position, {"sum"}, ())
        assert (len(chosen), broke <= set(chosen)) == (10, True)
        last_run |= dict.fromkeys(chosen, position)
    assert min(last_run.values()) >= 5
