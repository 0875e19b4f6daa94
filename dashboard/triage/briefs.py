"""All that triage has to say about a change, from what is stored. The page and the comment both show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

from changes.reviews.checks import Mark, Marked
from changes.reviews.drift import Drift
from changes.reviews.waiting import Stance
from changes.triage.findings import Finding
from dashboard.models import Change, PullRequest, Runner
from dashboard.triage.models import Dismissal, FollowUp, Reading, Review, Standing
from dashboard.triage.models.followups import FollowUpQuerySet
from dashboard.triage.open_findings import sift

if TYPE_CHECKING:
    from changes.routing.routes import Routing

ROCM = "rocm"


class RocmRun(StrEnum):
    NO_VARIANT = "no_variant"
    NO_RUNNER = "no_runner"
    ASKED = "asked"


@dataclass(frozen=True)
class Brief:
    change: Change
    pull: PullRequest | None
    reading: Reading | None
    findings: Sequence[Finding]
    dismissed: Sequence[tuple[Finding, Dismissal]]

    @property
    def routing(self) -> "Routing | None":
        return self.reading.routing if self.reading else None

    @property
    def is_current(self) -> bool:
        """It is the latest head of an open pull request."""
        pull = self.pull
        return bool(pull and pull.state == PullRequest.State.OPEN and pull.current_id == self.change.pk)

    @cached_property
    def standing(self) -> Standing | None:
        if self.pull and self.is_current and (standing := Standing.objects.filter(pk=self.pull.pk).first()):
            standing.pull = self.pull
            return standing
        return None

    @cached_property
    def reviews(self) -> list[Review]:
        return list(Review.objects.filter(pull=self.pull, compared_with=self.change)) if self.standing else []

    @property
    def stale_approvals(self) -> list[Review]:
        return [each for each in self.reviews if each.stance == Stance.APPROVED and each.drift != Drift.NONE]

    @property
    def checks(self) -> list[Marked]:
        return self.standing.other_checks if self.standing else []

    @property
    def troubled_checks(self) -> list[Marked]:
        return [each for each in self.checks if each.mark in (Mark.NEW, Mark.GATE, Mark.INHERITED)]

    @cached_property
    def followups(self) -> list[FollowUp]:
        return _with_kin(FollowUp.objects.filter(pull=self.pull)) if self.pull else []

    @property
    def open_followups(self) -> list[FollowUp]:
        return [each for each in self.followups if each.closed_at is None]

    @cached_property
    def reminders(self) -> list[FollowUp]:
        """Of other pull requests."""
        return (
            _with_kin(FollowUp.objects.filter(closed_at=None, reminders__pull=self.pull)) if self.pull else []
        )

    @cached_property
    def rocm(self) -> RocmRun | None:
        """How the ROCm run that it calls for stands. None where it calls for none, or has had it."""
        if not (self.routing and ROCM in self.routing.runs):
            return None
        variants = {
            name: each for name, each in self.change.repository.recipes.items() if each.backend == ROCM
        }
        if not variants:
            return RocmRun.NO_VARIANT
        if self.change.checks.filter(variant__in=variants, head__isnull=False).exists():
            return None
        uploaded = any(each.upload for each in variants.values())
        served = uploaded or Runner.objects.attached().filter(backend=ROCM).exists()
        return RocmRun.ASKED if served else RocmRun.NO_RUNNER


def _with_kin(followups: FollowUpQuerySet) -> list[FollowUp]:
    """Most pull requests have none, and six joins take long to find that out."""
    return list(followups.with_kin()) if followups.exists() else []


def brief_of(change: Change, pull: PullRequest | None = None) -> Brief:
    """`pull` is by default the change's own. Two pull requests can propose the same change."""
    pull = pull or change.pull_request
    reading = Reading.objects.filter(pk=change.pk).first()
    return Brief(change, pull, reading, *sift(reading, change.repository, pull))


def pull_with_finding(change: Change, key: str) -> PullRequest | None:
    """The one on which that finding of the change can be dismissed."""
    reading = Reading.objects.filter(pk=change.pk).first()
    return change.pull_request if reading and key in {each.key for each in reading.findings} else None
