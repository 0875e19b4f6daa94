"""A stack's parts, each with how it stands for one reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser

from dashboard.splits.models import Part, Split
from dashboard.splits.outcomes import Outcome, outcome_of, proof_of
from dashboard.splits.ticks import ticked_by


@dataclass(frozen=True)
class ListedPart:
    part: Part
    outcome: Outcome
    ticked_by: Sequence[str]
    ticked: bool
    """By the reader."""


def listed(split: Split, parts: Sequence[Part], reader: AbstractBaseUser | AnonymousUser) -> list[ListedPart]:
    """`parts` are all of the stack's. Only those who have an account see who has ticked them."""
    ticks = ticked_by(split.change, parts) if reader.is_authenticated else {}
    proof, name = proof_of(split), reader.get_username()
    return [
        ListedPart(part, outcome_of(part, proof), names := ticks.get(part.number, []), name in names)
        for part in parts
    ]
