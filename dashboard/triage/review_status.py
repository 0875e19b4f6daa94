"""Working out whom an open pull request waits for, and filing it in the inbox."""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.utils import timezone

from changes.reviews.drift import Drift
from changes.reviews.waiting import Opinion, Reason, Situation, Stance, waits_for
from changes.routing.labels import Kind
from dashboard.models import Change, PullRequest
from dashboard.queue.locks import lock_repository
from dashboard.triage.models import Facet, Reading, Review, Standing
from dashboard.triage.open_findings import sift
from opcheck.core.verdict import Verdict

_HARMFUL = (Reason.REGRESSION, Reason.LACKS_FIX)


def note_standing(pull: PullRequest, **facts: object) -> None:
    """Store what the forge says. Most calls bring nothing new, and those write nothing."""
    standing, _ = Standing.objects.get_or_create(pull=pull, defaults=facts)
    if changed := {name: value for name, value in facts.items() if getattr(standing, name) != value}:
        Standing.objects.filter(pk=pull.pk).update(**changed)


def restate(pull_id: int) -> None:
    """From what is stored. It leaves alone a pull request of which no forge has told."""
    if _pending(pull_id) is None:
        return
    with transaction.atomic():
        lock_repository(PullRequest.objects.values_list("repository", flat=True).get(pk=pull_id))
        if pending := _pending(pull_id):  # again, now that nothing can change under it
            fields, facets = pending
            Standing.objects.filter(pk=pull_id).update(**fields)
            Facet.objects.filter(standing=pull_id).delete()
            Facet.objects.bulk_create(
                Facet(standing_id=pull_id, kind=kind, value=value) for kind, value in facets
            )


def _pending(pull_id: int) -> tuple[dict[str, object], set[tuple[str, str]]] | None:
    """The fields and facets that it should have, unless it has them."""
    standing = Standing.objects.select_related("pull__repository", "pull__current").filter(pk=pull_id).first()
    if standing is None:
        return None
    pull = standing.pull
    fields: dict[str, object] = {"reason": "", "waits_for": "", "names": []}
    facets: set[tuple[str, str]] = set()
    if pull.state == PullRequest.State.OPEN:
        reviews = list(pull.reviews.defer("diff"))
        reading = Reading.objects.filter(pk=pull.current_id).first() if pull.current_id else None
        fields = _fields(standing, reviews, reading)
        facets = {(kind, value.lower()[:200]) for kind, value in _facets(standing, reviews, reading) if value}
    same = all(getattr(standing, name) == value for name, value in fields.items())
    return None if same and facets == set(standing.facets.values_list("kind", "value")) else (fields, facets)


def _fields(standing: Standing, reviews: Sequence[Review], reading: Reading | None) -> dict[str, object]:
    pull = standing.pull
    wait = waits_for(_situation(standing, reviews))
    since = standing.since
    if wait.reason.party != standing.waits_for:
        since = timezone.now() if since else standing.active_at or timezone.now()
    # Approved and harmful: someone may merge it at any moment.
    alarming = wait.reason in _HARMFUL and any(each.stance == Stance.APPROVED for each in reviews)
    return {
        "reason": wait.reason,
        "names": list(wait.names),
        "waits_for": wait.reason.party,
        "since": since,
        "rank": 0 if alarming else 1 + wait.reason.rank,
        "findings": len(sift(reading, pull.repository, pull)[0]),
        "labels": [label.name for label in reading.routing.labels] if reading else [],
    }


def _situation(standing: Standing, reviews: Sequence[Review]) -> Situation:
    pull, change = standing.pull, standing.pull.current
    verdict = change.verdict if change else Verdict.NOT_RUN

    def drift(review: Review) -> str:
        if review.sha == pull.head_sha:
            return Drift.NONE
        return review.drift if change and review.compared_with_id == change.pk else Drift.UNKNOWN

    return Situation(
        draft=pull.draft,
        untrusted=bool(change and change.not_run == Change.NotRun.UNTRUSTED and not change.given_to_runners),
        regression=verdict == Verdict.REGRESSION,
        running=verdict == Verdict.PENDING or standing.checked_sha != pull.head_sha,
        inconclusive=verdict == Verdict.INCONCLUSIVE,
        lacks_fix=standing.lacks_fix,
        conflicts=standing.conflicts,
        blocked=standing.blocked,
        unchecked=verdict == Verdict.NOT_RUN,
        undecided=standing.undecided,
        opinions=[Opinion(each.reviewer, each.stance, drift(each), each.answered) for each in reviews],
        requested=standing.requested,
        checks=standing.other_checks,
    )


def _facets(
    standing: Standing, reviews: Sequence[Review], reading: Reading | None
) -> Iterator[tuple[str, str]]:
    people = [*standing.requested, *(each.reviewer for each in reviews)]
    if reading:
        routing = reading.routing
        people += (
            each.login or each.name for some in (routing.reviewers, *routing.part_reviewers) for each in some
        )
        yield from ((Facet.Kind.AREA, area) for area in routing.values(Kind.AREA))
    yield from ((Facet.Kind.REVIEWER, name) for name in people)
