from datetime import UTC, datetime

import pytest

from changes.reviews.checks import Marked, Reported, is_gate, mark_checks
from changes.reviews.remarks import Said, last_words
from changes.reviews.waiting import Opinion, Situation, waits_for

APPROVED = Opinion("one", "approved")


def case(party, reason, *opinions, checks=(), **facts):
    marked = [Marked(*each.split(":")) for each in checks]
    return Situation(opinions=opinions, checks=marked, **facts), party, reason


@pytest.mark.parametrize(
    ("situation", "party", "reason"),
    [
        case("reviewer", "unreviewed", running=True),
        case("author", "draft", APPROVED, draft=True),
        case("author", "regression", APPROVED, regression=True),
        case("author", "lacks_fix", APPROVED, lacks_fix=True),
        case("author", "conflicts", APPROVED, conflicts=True),
        case("reviewer", "untrusted", untrusted=True),
        case("merge", "ready", APPROVED, checks=["build:passed"], requested=["two"]),
        case("merge", "ready", Opinion("one", "approved", "rebased")),
        case("merge", "ready", APPROVED, Opinion("two", "commented")),
        case("reviewer", "more_reviews", APPROVED, blocked=True),
        case("reviewer", "stale_approval", Opinion("one", "approved", "edited")),
        case("reviewer", "stale_approval", Opinion("one", "approved", "unknown")),
        case("author", "changes_requested", APPROVED, Opinion("two", "changes_requested", "rebased", True)),
        case("reviewer", "review_again", APPROVED, Opinion("two", "changes_requested", "edited")),
        case("reviewer", "review_again", Opinion("two", "changes_requested"), requested=["two"]),
        case("author", "unanswered", Opinion("two", "commented")),
        case("reviewer", "review_again", Opinion("two", "commented", answered=True)),
        case("author", "failing", APPROVED, checks=["build:new", "lint:running"]),
        case("ci", "broken_base", APPROVED, checks=["build:inherited"]),
        case("ci", "running", APPROVED, checks=["build:running"]),
        case("ci", "no_result", APPROVED, inconclusive=True),
        case("ci", "no_result", APPROVED, checks=["build:cancelled"]),
        case("reviewer", "gate", APPROVED, checks=["PR-CI-APPROVAL:gate"]),
        case("author", "unsigned", APPROVED, checks=["license/cla:gate"]),
    ],
)
def test_whom_it_waits_for(situation, party, reason):
    wait = waits_for(situation)
    assert (wait.reason.party, wait.reason) == (party, reason)


@pytest.mark.parametrize(
    ("stances", "last"),
    [
        ("approved commented", ["approved"]),
        ("changes_requested approved", ["approved"]),
        ("commented changes_requested commented", ["changes_requested"]),
        ("approved dismissed", []),
        ("pending", []),
    ],
)
def test_a_reviewers_last_word(stances, last):
    said = [
        Said("", "one", "", datetime(2024, 1, day, tzinfo=UTC), stance=stance)
        for day, stance in enumerate(stances.split(), 1)
    ]
    assert [each.stance for each in last_words(said[::-1])] == last


def test_a_gate_is_told_by_its_name_its_summary_or_a_setting():
    gates = ["PR-CI-APPROVAL", "Check approval", "checkApprovals", "license/cla", "CLAassistant cla"]
    others = ["clang-tidy", "dependency-review", "reviewdog", "class tests", "PR-CI-Static-Check"]
    assert [name for name in gates + others if is_gate(Reported(name, "failed"))] == gates
    assert is_gate(Reported("policy", "running", "Needs 1 more approval"))
    assert is_gate(Reported("PR-CI-Static-Check", "failed"), ["pr-ci-static-*"])


def test_a_failure_is_the_authors_unless_the_base_has_it_too():
    head = [Reported(name, "failed") for name in ("a", "b", "c", "approval")]
    base = [Reported("a", "failed"), Reported("b", "passed"), Reported("c", "cancelled")]
    assert [(each.name, each.mark, each.ran_on_base) for each in mark_checks(head, base)] == [
        ("b", "new", True),
        ("c", "new", False),
        ("approval", "gate", False),
        ("a", "inherited", True),
    ]


@pytest.mark.parametrize(
    ("result", "summary", "mark"),
    [
        ("running", "Build started", "running"),
        ("cancelled", "", "cancelled"),
        ("running", "Contributor License Agreement is not signed yet.", "gate"),
        ("running", "Review required by the owners", "gate"),
        ("failed", "", "gate"),
    ],
)
def test_a_gate_is_not_called_shut_before_it_says_so(result, summary, mark):
    head = [Reported(name, result, summary) for name in ("PR-CI-APPROVAL", "license/cla")]
    assert {each.mark for each in mark_checks(head, [])} == {mark}
