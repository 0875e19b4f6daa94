import pytest

from changes.reviews.attempts import Attempt, latest_attempts
from changes.reviews.checks import Reported, mark_checks


@pytest.mark.parametrize(
    ("first", "suite", "made_at", "sibling", "left"),
    [
        ("failed", 1, None, False, ["passed"]),  # a rerun
        ("failed", 2, 5, False, ["failed", "passed"]),  # two workflows of one push
        ("failed", 2, None, False, ["failed", "passed"]),
        ("failed", 2, 20, False, ["passed"]),  # started again
        ("failed", 2, 20, True, ["failed", "passed"]),  # a later workflow with other jobs
        ("cancelled", 2, 5, False, ["passed"]),
        ("running", 2, 20, False, ["running", "passed"]),
    ],
)
def test_only_a_later_attempt_at_the_same_job_replaces_one(first, suite, made_at, sibling, left):
    attempts = [Attempt(2, Reported("build", "passed"), suite), Attempt(1, Reported("build", first), 1, 10)]
    attempts += [Attempt(3, Reported("lint", "passed"), 1)] * sibling
    found = latest_attempts(attempts, {suite: made_at}.get)
    assert [each.result for each in found if each.name == "build"] == left


def test_one_failure_on_the_base_excuses_one_of_that_name():
    failed, passed = Reported("build", "failed"), Reported("build", "passed")
    assert [each.mark for each in mark_checks([failed, failed], [failed, passed])] == ["new", "inherited"]
