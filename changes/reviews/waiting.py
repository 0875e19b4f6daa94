"""Whom an open pull request waits for, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from changes.reviews.checks import Mark, Marked, is_for_the_author
from changes.reviews.drift import Drift


class Party(StrEnum):
    REVIEWER = "reviewer"
    MERGE = "merge"
    CI = "ci"
    AUTHOR = "author"


class Stance(StrEnum):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    COMMENTED = "commented"


class Reason(StrEnum):
    """In the order of the inbox: what a maintainer can settle soonest comes first."""

    READY = "ready"
    UNCHECKED = "unchecked"
    UNTRUSTED = "untrusted"
    STALE_APPROVAL = "stale_approval"
    REVIEW_AGAIN = "review_again"
    GATE = "gate"
    MORE_REVIEWS = "more_reviews"
    UNREVIEWED = "unreviewed"
    BROKEN_BASE = "broken_base"
    NO_RESULT = "no_result"
    UNDECIDED = "undecided"
    RUNNING = "running"
    REGRESSION = "regression"
    LACKS_FIX = "lacks_fix"
    FAILING = "failing"
    CHANGES_REQUESTED = "changes_requested"
    CONFLICTS = "conflicts"
    UNANSWERED = "unanswered"
    UNSIGNED = "unsigned"
    DRAFT = "draft"

    @property
    def rank(self) -> int:
        return list(Reason).index(self)

    @property
    def party(self) -> Party:
        if self.rank <= Reason.UNCHECKED.rank:
            return Party.MERGE
        if self.rank <= Reason.UNREVIEWED.rank:
            return Party.REVIEWER
        return Party.CI if self.rank <= Reason.RUNNING.rank else Party.AUTHOR


@dataclass(frozen=True)
class Opinion:
    """Where one reviewer with a say stands."""

    reviewer: str
    stance: str
    drift: str = Drift.NONE
    """Since they last looked."""
    answered: bool = False
    """The author has written since."""


@dataclass(frozen=True)
class Situation:
    draft: bool = False
    untrusted: bool = False
    """Opwatch runs it only on a maintainer's word."""
    regression: bool = False
    running: bool = False
    inconclusive: bool = False
    lacks_fix: bool = False
    """It backports a regression without its fix."""
    conflicts: bool = False
    blocked: bool = False
    """The branch's rules forbid merging it as it is."""
    opinions: Sequence[Opinion] = ()
    requested: Sequence[str] = ()
    checks: Sequence[Marked] = ()
    unchecked: bool = False
    """Opwatch has not run it, and is not going to."""
    undecided: bool = False
    """The forge has yet to say whether it conflicts."""


@dataclass(frozen=True)
class Wait:
    reason: Reason
    names: tuple[str, ...] = ()
    """The reviewers or the checks behind the reason."""


def waits_for(now: Situation) -> Wait:
    def checks(mark: Mark) -> list[str]:
        return list(dict.fromkeys(each.name for each in now.checks if each.mark == mark))

    def reviewers(stance: Stance, *, stands: bool) -> list[str]:
        return [
            each.reviewer for each in now.opinions if each.stance == stance and _stands(each, now) == stands
        ]

    approved = reviewers(Stance.APPROVED, stands=True)
    # The first that applies. Nobody should review what the author has yet to mend.
    causes: dict[Reason, bool | Sequence[str]] = {
        Reason.DRAFT: now.draft,
        Reason.REGRESSION: now.regression,
        Reason.LACKS_FIX: now.lacks_fix,
        Reason.CHANGES_REQUESTED: reviewers(Stance.CHANGES_REQUESTED, stands=True),
        Reason.FAILING: checks(Mark.NEW),
        Reason.CONFLICTS: now.conflicts,
        Reason.UNSIGNED: list(filter(is_for_the_author, checks(Mark.GATE))),
        Reason.UNANSWERED: not approved and reviewers(Stance.COMMENTED, stands=True),
        Reason.UNTRUSTED: now.untrusted,
        Reason.REVIEW_AGAIN: reviewers(Stance.CHANGES_REQUESTED, stands=False)
        or (not approved and reviewers(Stance.COMMENTED, stands=False)),
        Reason.STALE_APPROVAL: not approved and reviewers(Stance.APPROVED, stands=False),
        Reason.UNREVIEWED: not approved and (now.requested or True),
        Reason.GATE: checks(Mark.GATE),
        Reason.RUNNING: checks(Mark.RUNNING) or now.running,
        Reason.NO_RESULT: checks(Mark.CANCELLED) or now.inconclusive,
        Reason.BROKEN_BASE: checks(Mark.INHERITED),
        Reason.MORE_REVIEWS: now.blocked and (now.requested or True),
        Reason.UNDECIDED: now.undecided,
        Reason.UNCHECKED: now.unchecked and bool(approved),
        Reason.READY: approved,
    }
    reason, cause = next((reason, cause) for reason, cause in causes.items() if cause)
    return Wait(reason, () if isinstance(cause, bool) else tuple(cause))


def _stands(opinion: Opinion, now: Situation) -> bool:
    """Whether it is still the last word. A rebase neither spoils an approval nor answers a request."""
    if opinion.drift not in (Drift.NONE, Drift.REBASED):
        return False
    if opinion.stance == Stance.COMMENTED and opinion.answered:
        return False
    return opinion.stance == Stance.APPROVED or opinion.reviewer not in now.requested
