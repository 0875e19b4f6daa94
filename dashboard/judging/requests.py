"""What can be asked for: a check, a rerun, a cancellation. `asked_by` is empty when Opwatch asks."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dashboard.config import built_in_ops
from dashboard.judging import platforms, recordings, tiers
from dashboard.judging.backlog import work_through
from dashboard.judging.setups import setup_for as setup_for  # a released name
from dashboard.judging.verdicts import advance, sum_up
from dashboard.models import Attempt, Change, Check, PullRequest, Repository, Run, Runner
from dashboard.models.checks import TOUCHED, scope_of
from dashboard.queue import attempts
from dashboard.queue.locks import lock_repository, lock_run
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.core.verdict import Move, Verdict
from runner.protocol import Recipe


@transaction.atomic
def check_change(
    change: Change,
    selection: Selection | None = None,
    asked_by: str = "",
    runners: Sequence[Runner] = (),
    *,
    on_touched: Collection[Tier] = (),
    variants: Collection[str] | None = None,
) -> list[Check]:
    """Ask for a verdict from each variant, by default on its routine tiers, reusing whatever has been run.

    Where `runners` serve a variant's backend, only results from their platforms will do. Beside a
    `selection`, the tiers in `on_touched` run on the touched ops as they would by default. With
    `variants`, only those are asked.
    """
    lock_repository(change.repository_id)
    checks = []
    for variant, recipe, wanted, scope in _questions(change.repository, selection, on_touched):
        if variants is not None and variant not in variants:
            continue
        # Nobody here can make an upload happen, so one is awaited only where CI is sure to be at work.
        if recipe.upload and asked_by and (selection or change.placements.exists()):
            continue
        question = {"variant": variant, "tier": wanted.tier, "keyword": wanted.keyword, "scope": scope}
        check = change.checks.filter(**question).first()
        check = check or Check(change=change, only_ops=sorted(set(wanted.ops)), **question)
        if check.pk and not ((asked_by and not recipe.upload) or check.cancelled_by):
            continue
        open_check(check, asked_by)
        offered = platforms.offered(
            change.repository.name, recipe.backend, runners, wanted.tier, bool(recipe.ops_file)
        )
        slots = platforms.fit_for(check, offered)
        if slots and check.platform not in slots:
            check.platform = platforms.choose(check, slots)
            check.save(update_fields=["platform"])
        checks.append(check)
    if not change.repository.recipes:
        change.not_run = Change.NotRun.NO_VARIANT
        change.save(update_fields=["not_run"])
    _advance(checks)
    return checks


def _questions(
    repository: Repository, selection: Selection | None, on_touched: Collection[Tier]
) -> Iterator[tuple[str, Recipe, Selection, str]]:
    """Each with its variant and its scope."""
    for name, recipe in repository.recipes.items():
        if selection:
            yield name, recipe, selection, scope_of(set(selection.ops))
        else:
            yield from ((name, recipe, Selection(tier), "") for tier in tiers.routine(repository, name))
        touched = [Tier.QUICK] * bool(recordings.latest(repository, recipe)) + tiers.touched(repository, name)
        deeper = (tier for tier in touched if not selection or tier in on_touched)
        yield from ((name, recipe, Selection(tier), TOUCHED) for tier in deeper)


@transaction.atomic
def narrow_to_touched(check: Check, touched: Collection[str]) -> None:
    """Tell a check that awaits them its change's ops, or remove it if none of them has cases to run."""
    change = check.change
    lock_repository(change.repository_id)
    awaiting = change.checks.filter(pk=check.pk, scope=TOUCHED, touched=[], only_ops=[])
    variant = change.repository.config.variants.get(check.variant)
    if check.is_of_touched_calls:
        ops = set(filter(is_api, touched))
    else:
        ops = set(touched).intersection(variant.ops if variant and variant.ops else touched)
    if ops and Tier(check.tier).in_slabs:
        ops &= built_in_ops(Tier(check.tier))
    if ops:
        awaiting.update(touched=sorted(ops))
        advance(check.pk)
    else:
        awaiting.delete()
        sum_up(change)


def replace_unoffered() -> None:
    """The model tier is asked for before any runner is known, and the one that comes may lack it."""
    unstarted = Check.objects.filter(verdict=Verdict.PENDING, tier=Tier.MODEL, platform="", asked_by="")
    routine = functools.cache(tiers.routine)

    @transaction.atomic
    def replace(check: Check) -> None:
        lock_repository(check.change.repository_id)
        if unstarted.filter(pk=check.pk).delete()[0]:
            check_change(check.change)
            sum_up(check.change)

    def is_replaced(check: Check) -> bool:
        repository = check.change.repository
        return check.variant in repository.recipes and Tier.MODEL not in routine(repository, check.variant)

    work_through(filter(is_replaced, unstarted.prefetch_related("change__repository")), replace)


def run_full_tier(change: Change, asked_by: str) -> bool:
    return bool(check_change(change, Selection(Tier.FULL), asked_by))


@transaction.atomic
def rerun_change(
    change: Change, asked_by: str, *, failed_only: bool = False, op: str = "", backend: str = ""
) -> bool:
    """Run the change again under today's settings, baseline included. False if nothing was queued.

    `failed_only` and `op` redo just those cases, at the head. `backend` is a backend or a variant.
    """
    lock_repository(change.repository_id)
    checks = change.checks.exclude(setup__backend="")
    if backend:
        checks = checks.filter(Q(setup__backend=backend) | Q(variant=backend))
    if failed_only or op:
        checks.update(mutes_as_of=timezone.now())
        judged = [check.head.run for check in checks if check.head and check.verdict != Verdict.PENDING]
        queued = [rerun(run, asked_by, failed_only=failed_only, op=op) for run in judged]
        return any(queued)

    if change.repository.recipes:
        change.checks.exclude(variant__in=change.repository.recipes).delete()
    earlier = list(checks.all())
    for check in earlier:
        open_check(check, asked_by)
    _advance(earlier)
    for run in Run.objects.filter(checks__in=earlier, confirming=False).distinct():
        rerun(run, asked_by)
    # A change that was only ever run on some cases is not widened to all.
    whole = not backend and not (earlier and all(check.keyword or check.scope for check in earlier))
    return bool((whole and check_change(change, asked_by=asked_by)) or earlier)


@transaction.atomic
def rerun(run: Run, asked_by: str, *, failed_only: bool = False, op: str = "") -> bool:
    """False if the run is in the queue already, was uploaded, or has none of the cases wanted."""
    lock_repository(run.setup.repository_id)
    case_ids, reason = [], "Rerun"
    if failed_only:
        case_ids, reason = _failed_cases(run), "Rerun of the failed cases"
    elif op and run.result and run.result.report:
        case_ids = [case.id for case in run.result.report.cases if case.op == op]
        reason = f"Rerun of {op}"
    if run.setup.uploaded or ((failed_only or op) and not case_ids):
        return False
    if outdated := [check for check in run.checks.filter(head__run=run) if is_outdated(check)]:
        # Results under other settings can be neither added to nor compared with, so all is run anew.
        for check in outdated:
            check.rerunning = True
            open_check(check, asked_by)
        _advance(outdated)
        return True
    # Also for the runs that take this one's place, should its platform be gone.
    run.checks.update(rerunning=True)
    if not attempts.enqueue(run, reason, Attempt.Priority.ASKED, asked_by, case_ids):
        return False
    # Others that have it as their baseline keep their verdict until it is in; dropped heads for good.
    dropped = run.checks.filter(change__placements=None).exclude(
        change__current_of__state=PullRequest.State.OPEN
    )
    run.checks.remove(*dropped.exclude(verdict=Verdict.PENDING).exclude(head__run=run))
    judge_again(run.checks.filter(change__head__tree=run.commit.tree), asked_by)
    return True


@transaction.atomic
def judge_again(checks: Iterable[Check], asked_by: str) -> None:
    """From the runs that there are, and with a new deadline for any more that it takes."""
    checks = list(checks)
    for repository_id in sorted({check.change.repository_id for check in checks}):
        lock_repository(repository_id)
    for check in checks:
        check.refresh_from_db()
        open_check(check, asked_by, refresh_settings=False)
        advance(check.pk)


@transaction.atomic
def cancel_change(change: Change, asked_by: str) -> bool:
    """A run that another change waits for goes on."""
    lock_repository(change.repository_id)
    checks = list(change.checks.filter(verdict=Verdict.PENDING))
    change.checks.filter(verdict=Verdict.PENDING).update(cancelled_by=asked_by)
    _advance(checks)
    return bool(checks)


@transaction.atomic
def cancel(run: Run, asked_by: str) -> bool:
    lock_repository(run.setup.repository_id)
    lock_run(run.pk)
    attempt = run.attempts.active().select_for_update().first()
    if attempt is None:
        return False
    attempts.end(attempt, Attempt.State.CANCELLED, f"Cancelled by {asked_by}.")
    _advance(run.checks.all())
    return True


def open_check(check: Check, asked_by: str, *, refresh_settings: bool = True) -> None:
    repository = check.change.repository
    if refresh_settings and (recipe := repository.recipes.get(check.variant)):
        finds = (
            [] if recipe.upload else repository.finds.filter(active=True).values_list("case_id", flat=True)
        )
        added = {"finds": list(finds), "calls": recordings.digest_for(check, recipe)}
        setup = setup_for(repository, recipe.model_copy(update=added))
        if check.scope == TOUCHED and check.setup_id != setup.pk:
            check.only_ops = []  # another adapter has other ops
        check.setup, check.batch, check.mutes_as_of = setup, [], timezone.now()
        if not check.scope:
            check.only_ops = repository.config.variants[check.variant].ops_in(Tier(check.tier))
        if not check.platform.startswith(f"{recipe.backend} "):
            check.platform = ""
    check.asked_by = asked_by[:200]
    check.asked_at = timezone.now()
    check.cancelled_by = ""
    check.deadline = repository.deadline()
    check.verdict = Verdict.PENDING
    check.save()


def is_outdated(check: Check) -> bool:
    """Its variant's settings have changed since it was asked for."""
    today = check.change.repository.recipes.get(check.variant)
    return today is not None and today != check.setup.recipe.model_copy(update={"finds": [], "calls": ""})


def _advance(checks: Iterable[Check]) -> None:
    for check in checks:
        advance(check.pk)


def _failed_cases(run: Run) -> list[str]:
    """Those that fail, and those that are blamed on a change without failing, as by losing precision."""
    report = run.result.report if run.result else None
    blaming = run.checks.filter(head=run.result, moves__move=Move.REGRESSED)
    blamed = set(blaming.values_list("moves__case_id", flat=True))
    return [case.id for case in report.cases if case.status.fails or case.id in blamed] if report else []
