"""How a review's state reads in English, on the pages, in the API and in the bot's comment."""

from changes.reviews.checks import Mark
from changes.reviews.drift import Drift
from changes.reviews.waiting import Party, Reason

PARTIES: dict[str, str] = {
    Party.REVIEWER: "a reviewer",
    Party.MERGE: "a merge",
    Party.CI: "CI",
    Party.AUTHOR: "the author",
}

REASONS: dict[str, str] = {
    Reason.READY: "approved",
    Reason.UNCHECKED: "approved, but Opwatch has not checked it",
    Reason.UNTRUSTED: "a maintainer must allow it to run",
    Reason.STALE_APPROVAL: "changed since it was approved",
    Reason.REVIEW_AGAIN: "the author has responded to a review",
    Reason.GATE: "an approval gate is shut",
    Reason.MORE_REVIEWS: "approved, but the branch's rules ask for more",
    Reason.UNREVIEWED: "not reviewed yet",
    Reason.BROKEN_BASE: "checks fail on the base too",
    Reason.NO_RESULT: "checks ended without a result",
    Reason.UNDECIDED: "GitHub has yet to say whether it conflicts",
    Reason.RUNNING: "checks are running",
    Reason.REGRESSION: "it makes an op worse",
    Reason.LACKS_FIX: "it backports a regression without its fix",
    Reason.FAILING: "checks are failing",
    Reason.CHANGES_REQUESTED: "changes were requested",
    Reason.CONFLICTS: "it conflicts with its branch",
    Reason.UNANSWERED: "review comments have no answer",
    Reason.UNSIGNED: "the licence agreement is not signed",
    Reason.DRAFT: "it is a draft",
}

DRIFTS: dict[str, str] = {
    Drift.NONE: "this head",
    Drift.REBASED: "rebased only",
    Drift.EDITED: "edited since",
    Drift.UNKNOWN: "an earlier head, which cannot be compared",
}

MARKS: dict[str, str] = {
    Mark.NEW: "new failure",
    Mark.GATE: "approval gate",
    Mark.INHERITED: "also failing on the base",
    Mark.CANCELLED: "cancelled",
    Mark.RUNNING: "running",
    Mark.PASSED: "passed",
}
