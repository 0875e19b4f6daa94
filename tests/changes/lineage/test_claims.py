from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from changes.lineage.branches import trunk_of
from changes.lineage.claims import MOST_CLAIMS, claims_of
from changes.lineage.entries import By, Entry
from changes.lineage.lineages import Relation

BLANK = Entry(1, "", "", 900, "", datetime(2024, 1, 1, tzinfo=UTC), {"main": 1}, on_trunk=True)


def said(title, description=""):
    claims = claims_of(replace(BLANK, title=title, description=description))
    return sorted({(claim.relation, claim.key.value) for claim in claims if claim.firm}, key=str)


@pytest.mark.parametrize(
    ("title", "description", "numbers"),
    [
        ("[Cherry-pick 2.2] Fix the bias (#411)", "", [411]),
        ("Cherry-pick-556: add an API", "", [556]),
        ("【Cherry-pick PR 511】修复越界", "", [511]),
        ("Fix the bias（#411）", "", [411]),
        ("cherry pick 108 198 and 199 from release2.0", "", [108, 198, 199]),
        ("Fixes", "CHERRY-PICK #858、#895\r\n", [858, 895]),
        ("[cherry-pick] Fixes", "- #568\n- https://example.com/o/r/pull/610\nSee also #7", [568, 610]),
        ("Backport of #12 to 2.10", "", [12]),
        ("[cherry-pick 2.2.100] Fix (#900)", "<!-- as in: cherry-pick #123 -->", []),
        ("[cherry-pick] Fix issue #21", "", []),
        ("[cherry-pick] Fixes", "* One (#5)\n\n* Two (#6)", [5, 6]),
        ("Fix #12", "Replace cp 100 times", []),
    ],
)
def test_a_backport_is_read_however_it_is_put(title, description, numbers):
    assert said(title, description) == [(Relation.BACKPORT_OF, number) for number in numbers]


@pytest.mark.parametrize(
    ("title", "description", "expected"),
    [
        ('Revert "Refine (#600)"', "", [("reverts", 600)]),
        ('[XPU] Revert "Revert "Refine (#600)" (#609)"', "", [("reverts", 609)]),
        ('Revert "A title that GitHub cut short (#6…"', "", [("reverts", "A title that GitHub cut short")]),
        ("revert PR439", "", [("reverts", 439)]),
        ("回滚 #12", "", [("reverts", 12)]),
        ("Revert it", "This reverts commit ABCDEF123.", [("reverts", "abcdef123")]),
        ("Revert it", "Reverts owner/name#12", [("reverts", 12)]),
        ('Reapply "Refine (#600)"', "", [("relands", 600)]),
        ("Resubmit PR-859", "", [("relands", 859)]),
        ("Mend what the revert of #12 left", "This reverts commit abcdef123.", []),
    ],
)
def test_reverts_and_relands_are_read(title, description, expected):
    assert said(title, description) == expected


PARTS = (
    "revert",
    "Cherry-pick",
    "backport",
    "reland",
    "Resubmit",
    "#",
    "12",
    "345",
    "(",
    ")",
    '"',
    "…",
    " ",
    "\n",
)


@settings(max_examples=300)
@given(*[st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=12).map("".join)] * 2)
def test_the_quick_look_misses_no_firm_claim_and_numbers_fit_a_column(title, description):
    entry = replace(BLANK, title=title, description=description)
    thorough = claims_of(replace(entry, on_trunk=False))
    assert {claim for claim in thorough if claim.firm} <= set(claims_of(entry))
    assert all(0 <= claim.key.value < 2**31 for claim in thorough if claim.key.by is By.NUMBER)


def test_a_description_of_endless_numbers_is_cut_off():
    description = "\n".join(f"cherry-pick #{number}" for number in range(1000, 9000))
    assert len(said("Fixes", description)) <= MOST_CLAIMS


@pytest.mark.parametrize(
    ("lengths", "trunk"),
    [
        ({"release/2.2": 90, "master": 5, "develop": 80}, "develop"),
        ({"v1.x": 90, "next": 80}, "next"),
        ({"release/1": 5, "release/2": 9}, "release/2"),
    ],
)
def test_the_trunk_is_the_same_in_any_order(lengths, trunk):
    assert trunk_of(lengths) == trunk_of(dict(reversed(lengths.items()))) == trunk
