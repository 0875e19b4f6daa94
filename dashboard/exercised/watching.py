"""What a run is to watch for."""

from changes.git import Git, GitError
from changes.history import Kind
from dashboard.exercised.planning import plan_for
from dashboard.exercised.plans import Plan
from dashboard.models import Change, EditedCode, Run
from opcheck.core.trace import Trace, Watch

UNTRACED_MODE = "compiled"
"""A graph compiler would take a probe for part of the program."""


def watch_for(run: Run) -> Watch | None:
    """Confirming repeats run the code untouched, so no blame rests on a probe."""
    if run.confirming or run.against_id or run.fuzz_seconds or run.records:
        return None
    if run.setup.recipe.mode == UNTRACED_MODE:
        return None
    change = subject_of(run)
    return (change and _watch(change)) or Watch()


def subject_of(run: Run) -> Change | None:
    """A baseline is traced for the change that it ends, which may be asked about later."""
    if run.traces_id:
        return run.traces
    asking = Change.objects.filter(checks__runs=run, head__tree=run.commit.tree)
    return asking.last() or run.commit.headed.exclude(base="").last()


def needs_its_own_run(change: Change, trace: Trace | None) -> bool:
    """Its head's tree was traced for another change, as that of a revert was."""
    watch = _watch(change) if trace else None
    return bool(trace and watch and watch != Watch() and watch.digest != trace.watch)


def compared_with(change: Change, git: Git) -> str:
    fork = change.kind == Kind.RANGE and git.merge_base(change.base, change.head.sha)
    return fork if fork and fork != change.head.sha else change.base


def _watch(change: Change) -> Watch | None:
    if (stored := EditedCode.objects.filter(change=change).only("plan").first()) is None:
        try:
            git = change.repository.git
            plan = plan_for(git, compared_with(change, git), change.head.sha)
        except GitError:
            return None
        defaults = {"plan": plan.model_dump(mode="json", exclude_defaults=True)}
        stored, _ = EditedCode.objects.get_or_create(change=change, defaults=defaults)
    return Plan.model_validate(stored.plan).watch
