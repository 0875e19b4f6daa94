"""The night's fuzzing. It comes before the night's full tier, which then runs and traces its finds."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone

from dashboard.judging import platforms
from dashboard.judging.batching import PATIENCE
from dashboard.judging.setups import setup_for
from dashboard.models import Attempt, Check, Repository, Run, Runner
from dashboard.queue import attempts
from opcheck.core.selection import DRAWN, Selection, Tier
from runner.protocol import Fuzzing

MOST_FINDS = 200
MOST_FINDS_AN_OP = 10


def fuzz_before(check: Check) -> bool:
    """False while the night's unsaved `check` has to wait. It then gets a platform that knows the finds."""
    head, repository = check.change.head, check.change.repository
    variant = repository.config.variants[check.variant]
    if not variant.fuzz_seconds:
        return True
    check.setup = setup_for(repository, repository.recipes[check.variant])
    able = [runner for runner in Runner.objects.attached() if runner.profile.fuzzes]
    slots = platforms.serving(check.setup, Tier.FULL, able)
    selection = Selection(Tier.FULL, DRAWN, ops=tuple(variant.ops_in(Tier.FULL)))
    run = check.setup.runs.filter(commit__tree=head.tree, fuzz_seconds__gt=0).first()
    if run is None:
        if not slots:
            return True
        platform = platforms.choose(check, slots)
        run = attempts.find_run(
            check.setup, platform, head, selection, ["fuzzing"], fuzz_seconds=variant.fuzz_seconds
        )
        attempts.enqueue(run, f"Fuzzing {check.change}", Attempt.Priority.ROUTINE)
    elif queued := run.attempts.queue().light().first():
        patience = PATIENCE * timedelta(hours=repository.config.deadline_hours)
        if run.platform not in slots or queued.queued_at <= timezone.now() - patience:
            attempts.end(queued, Attempt.State.WITHDRAWN, "No runner had time for it.")
    if run.attempts.active().exists():
        return False
    if run.result:
        _keep_finds(repository, check.variant, run)
        check.platform = run.platform
    return True


def fuzzing_of(run: Run) -> Fuzzing | None:
    """What a runner is told of a run that fuzzes."""
    if not run.fuzz_seconds:
        return None
    known = list(run.setup.repository.finds.values_list("case_id", flat=True))
    return Fuzzing(seconds=run.fuzz_seconds, seed=int(run.commit.sha[:8], 16), known=known)


def _keep_finds(repository: Repository, variant: str, run: Run) -> None:
    report = run.result.report if run.result else None
    kept = set(repository.finds.values_list("case_id", flat=True))
    by_op = Counter(id.partition("/")[0] for id in kept)
    for case in report.cases if report else ():
        is_news = DRAWN in case.id and case.status.fails and not case.same_as and case.id not in kept
        if is_news and by_op[case.op] < MOST_FINDS_AN_OP and by_op.total() < MOST_FINDS:
            repository.finds.create(case_id=case.id, variant=variant, run=run, message=case.message)
            by_op[case.op] += 1
