"""What only a few changes of the pages benchmark have, as git is read: findings, edited code, splits.

Those are real. Which lines the cases reached, and the splits' proofs, are made up.
"""

from dataclasses import asdict

from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.pages_story import LABEL
from dashboard.exercised.outcomes import Traced, outcome_of
from dashboard.exercised.planning import plan_for
from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.updating import catch_up
from dashboard.models import Branch, Change, EditedCode
from dashboard.splits.asking import ask, limits_of
from dashboard.splits.making import make
from dashboard.splits.models import Proof, Search, Split
from dashboard.splits.outcomes import Outcome, StepState
from dashboard.triage.models import Standing
from dashboard.triage.reading import reading_of
from opcheck.core.trace import Tally, Trace
from tests.dashboard.triage.generated import fill_inbox

TRACED, SPLIT, IN_THE_INBOX = 12, 4, 500


def add_details(branch: Branch) -> None:
    """Those that a kept database has already are left as they are."""
    repository = branch.repository
    reported = Change.objects.filter(checks__excerpt__isnull=False, checks__variant="cpu").order_by("-pk")
    if not Standing.objects.exists():
        fill_inbox(repository, IN_THE_INBOX)
    catch_up(StoredArchive(repository))
    for change in _with_python(reported):
        reading_of(change)
        if not EditedCode.objects.filter(change=change).exists():
            _trace(change)
    for change in reported.filter(file_count__range=(repository.config.split.files + 1, 200))[:SPLIT]:
        reading_of(change)
        if not Proof.objects.filter(pk=change.pk).exists():
            _prove(change)


def _with_python(changes: QuerySet[Change]) -> list[Change]:
    recent = changes.filter(file_count__range=(2, 15)).select_related("diff")[: 10 * TRACED]
    return [each for each in recent if any(file["path"].endswith(".py") for file in each.diff.files)][:TRACED]


def _trace(change: Change) -> None:
    plan = plan_for(change.repository.git, change.base, change.head.sha)
    reached = tuple(Tally(place, cases=40, passed=40) for place in plan.watch.places[::2])
    outcome = outcome_of(plan, {}, [Traced("cpu", "cpu", Trace(plan.watch.digest, cases=40, lines=reached))])
    stored = {"plan": plan, "outcome": outcome}
    EditedCode.objects.create(
        change=change,
        **{name: each.model_dump(mode="json", exclude_defaults=True) for name, each in stored.items()},
    )


def _prove(change: Change) -> None:
    ask(change, limits_of(change.repository))
    make(change.pk)
    split, now = Split.objects.get(pk=change.pk), timezone.now()
    run = change.checks.values_list("head__run", flat=True)[0]
    found = {part.tree: asdict(Outcome(StepState.PROVEN, run=run)) for part in split.parts.all()}
    Proof.objects.create(
        split=split, state=Search.State.DONE, reason=LABEL, asked_at=now, deadline=now, found=found
    )
