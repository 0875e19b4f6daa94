"""Starting, advancing and stopping proofs and traces.

Only a verdict or an account with the permission to rerun starts one. Looking at a page never does.
"""

import logging
from collections.abc import Iterable
from contextlib import ExitStack

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from changes.git import GitError
from changes.split.plans import PlanError
from dashboard.judging import platforms
from dashboard.judging.evaluation import NoAnswer, Waiting
from dashboard.judging.verdicts import withdraw
from dashboard.models import Attempt, Change, PullRequest, Run
from dashboard.queue.locks import lock_repository
from dashboard.splits.asking import is_huge, limits_of
from dashboard.splits.models import Proof, Search, Split, Trace
from dashboard.splits.proving import prove, quick_checks
from dashboard.splits.signals import stack_changed
from dashboard.splits.steps import Steps
from dashboard.splits.tracing import trace
from opcheck.core.verdict import Verdict

Kind = type[Trace] | type[Proof]
KINDS: tuple[Kind, ...] = (Trace, Proof)
"""The more urgent first."""

logger = logging.getLogger(__name__)


def may_start(change: Change) -> bool:
    """A first test that needs no query."""
    judged = change.verdict not in (Verdict.PENDING, Verdict.NOT_RUN)
    return judged and is_huge(change, limits_of(change.repository))


def automatic(change: Change) -> list[Kind]:
    """Those that Opwatch starts by itself. Old history that someone asked a verdict for is not proven."""
    if not (may_start(change) and _matters(change)):
        return []
    checks = quick_checks(change).filter(scope="").exclude(setup__backend="")
    recipes = (check.setup.recipe for check in (checks if _is_open(change) else checks.filter(asked_by="")))
    wanted: dict[Kind, object] = {
        Trace: change.verdict == Verdict.REGRESSION and change.given_to_runners,
        Proof: change.repository.config.split.most_steps
        and any(not (each.build or each.wheel) for each in recipes),
    }
    return [kind for kind in KINDS if wanted[kind]]


@transaction.atomic
def begin(kind: Kind, split: Split, asked_by: str = "") -> bool:
    """False if it is under way already. What a person has stopped, only a person begins again."""
    repository = split.change.repository
    lock_repository(repository.pk)
    asked = {"asked_by": asked_by[:200], "asked_at": timezone.now(), "stopped_by": ""}
    going = {"state": Search.State.PENDING, "deadline": repository.deadline(), "reason": ""}
    search, created = kind.objects.get_or_create(split=split, defaults=asked | going)
    if created or search.state == Search.State.PENDING or (search.stopped_by and not asked_by):
        return created
    return bool(kind.objects.filter(pk=split.pk).update(**going, **(asked if asked_by else {})))


@transaction.atomic
def stop(change: Change, asked_by: str) -> bool:
    lock_repository(change.repository_id)
    pending = [
        each for kind in KINDS for each in kind.objects.filter(pk=change.pk, state=Search.State.PENDING)
    ]
    for search in pending:
        search.state, search.stopped_by = Search.State.STOPPED, asked_by[:200]
        search.reason = f"Cancelled by {asked_by}."
        search.save(update_fields=["state", "stopped_by", "reason"])
        _keep_only(search, [])
    return bool(pending)


def waiting_for(run: Run) -> set[int]:
    """The changes whose searches rest on this run. One that had ended looks again, as after a rerun."""
    concerned = set()
    for kind in KINDS:
        if ids := list(kind.objects.filter(runs=run, stopped_by="").values_list("pk", flat=True)):
            kind.objects.filter(pk__in=ids).update(state=Search.State.PENDING)
            concerned.update(ids)
    return concerned


def stalled() -> set[int]:
    """The changes with a search that no finishing run will advance, or that is no longer wanted."""
    due = set()
    for kind in KINDS:
        for search in kind.objects.filter(state=Search.State.PENDING).select_related("split__change"):
            if _why_not(search) or not search.runs.filter(attempts__state__in=Attempt.ACTIVE).exists():
                due.add(search.pk)
    return due


def advance(kind: Kind, change_id: int) -> None:
    """Safe to call at any time, and twice. It may ask git, so it holds no lock until it writes."""
    pending = kind.objects.filter(pk=change_id, state=Search.State.PENDING)
    with transaction.atomic():
        if not pending.update(turn=F("turn") + 1):
            return
        search = pending.select_related("split__change__repository", "split__change__head").get()
    before, runs = search.found, _take_steps(search)
    change = search.split.change
    with transaction.atomic():
        lock_repository(change.repository_id)
        if pending.filter(turn=search.turn).update(
            state=search.state, reason=search.reason, found=search.found
        ):
            _keep_only(search, runs)
            if search.state != Search.State.PENDING and (before or search.found):
                stack_changed.send(kind, change=change)


def _take_steps(search: Proof | Trace) -> list[Run]:
    """Sets its state, and gives the runs that it rests on or awaits."""
    split = search.split
    runs: list[Run] = []
    try:
        if split.state == Split.State.FAILED:
            raise NoAnswer("The change could not be split.")
        if split.state == Split.State.PENDING or not split.has_plan:
            raise Waiting("The change is being split.")
        if split.change.verdict == Verdict.PENDING:
            raise Waiting("Waiting for the change's own verdict.")
        with ExitStack() as cleanup:
            steps = Steps(split, cleanup)
            if not steps.parts:
                raise NoAnswer("The change leaves every file as it was.")
            search.reason = (
                prove(search, steps, runs) if isinstance(search, Proof) else trace(search, steps, runs)
            )
        search.state = Search.State.DONE
    except Waiting as progress:
        search.reason = _unserved(runs) or str(progress)
    except (NoAnswer, PlanError) as reason:
        search.state, search.reason = Search.State.STOPPED, str(reason) or "A run gave no result."
    except GitError as error:
        # Git's words name paths and hosts, which are not for every reader.
        logger.warning("%s waits: %s", search, error)
        search.reason, runs = "The repository's source cannot be read at present.", list(search.runs.all())
    if search.state == Search.State.PENDING and (why_not := _why_not(search)):
        search.state, search.reason, runs = Search.State.STOPPED, why_not, []
    return runs


def _why_not(search: Proof | Trace) -> str:
    if timezone.now() >= search.deadline:
        return "No runner had time for it before its deadline."
    if not (search.asked_by or _matters(search.split.change)):
        return "Its pull request was closed, or has a newer head."
    return ""


def _unserved(runs: list[Run]) -> str:
    if runs and runs[-1].platform not in platforms.serving(runs[-1].setup, runs[-1].tier):
        return "No attached runner is like the one that judged the change. Rerun the change to use another."
    return ""


def _keep_only(search: Proof | Trace, runs: Iterable[Run]) -> None:
    """Two heads of a pull request may share a step."""
    before = list(search.runs.values_list("pk", flat=True))
    search.runs.set(runs)
    unwanted = Run.objects.filter(pk__in=before).exclude(split_proofs__state=Search.State.PENDING)
    withdraw(list(unwanted.exclude(split_traces__state=Search.State.PENDING)), search.stopped_by)


def _matters(change: Change) -> bool:
    return _is_open(change) or change.placements.exists()


def _is_open(change: Change) -> bool:
    return change.current_of.filter(state=PullRequest.State.OPEN).exists()
