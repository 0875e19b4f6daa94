"""Imprecise rules are off for a new repository, and stay on for one that had them."""

from dashboard.models import Repository
from dashboard.triage.briefs import brief_of
from dashboard.triage.reading import reading_of
from tests.changes.triage.test_examining import FAULTS
from tests.dashboard.triage.test_pages import change_at


def test_an_imprecise_rule_speaks_only_where_it_did_or_is_turned_on(world):
    path, sound, faulty = FAULTS["skipped-test"]
    world.merge(files={path: sound})
    sha = world.merge(files={path: faulty})

    def rules(**fields):
        Repository.objects.update(**fields)
        reading_of(change := change_at(sha))
        return [each.rule for each in brief_of(change).findings]

    assert rules(overrides="") == []
    assert rules(overrides="[triage.rules]\nskipped-test = true") == ["skipped-test"]
    assert rules(overrides="", precise_rules_only=False) == ["skipped-test"]
    assert rules(overrides="[triage.rules]\nskipped-test = false") == []


def test_only_the_two_rules_differ():
    new, old = (Repository(precise_rules_only=each).config.triage.rules_on for each in (True, False))
    assert set(new) ^ set(old) == {"skipped-test", "untested-kernel"}
