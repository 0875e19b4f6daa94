"""The rows that a server would have for the change, with no more history than its verdict can need."""

from datetime import datetime
from pathlib import Path

from django.db import transaction

from changes import history
from changes.commits import read_commits
from changes.diffs import read_diff, read_diffs
from changes.git import Git
from changes.trees import pack_blobs
from dashboard.coverage.models import ReportedOp
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.storing import store_survey
from dashboard.ingest.survey import Survey, summarise
from dashboard.ingest.updating import quietly, recognise_preset
from dashboard.judging.evaluation import MOST_ANCESTORS
from dashboard.lacks import require_runnable
from dashboard.models import Attempt, Change, Check, Repository, Run
from dashboard.queue import attempts
from opcheck import op_files
from opcheck.core.verdict import Verdict
from opwatch.checking.request import Request


def forget(before: datetime) -> None:
    """Drop the results from before then, and whatever a check that was interrupted has left waiting."""
    Check.objects.filter(verdict=Verdict.PENDING).delete()
    for attempt in Attempt.objects.active().light():
        attempts.end(attempt, Attempt.State.WITHDRAWN, "Its check was interrupted.")
    Check.objects.filter(asked_at__lt=before).delete()
    Run.objects.filter(checks=None, recordings=None).exclude(attempts__ended_at__gte=before).delete()


def repository_for(request: Request, git: Git) -> Repository:
    settings = request.settings
    fields = {
        "source": str(git.directory),
        "preset": request.options.preset or recognise_preset(git, request.base),
        "overrides": settings.overrides,
        "adapter": settings.adapter,
        "ops_file": settings.ops_file,
    }
    repository, _ = Repository.objects.update_or_create(name="local", defaults=fields)
    require_runnable(repository.config, repository.adapter, "this clone")
    return repository


def note_own_ops(repository: Repository, ops_file: Path) -> None:
    """A server learns them from its first report, which would be too late to choose among them."""
    rows = (ReportedOp(repository=repository, op=op.name) for op in op_files.load(ops_file).ops)
    ReportedOp.objects.bulk_create(rows, ignore_conflicts=True)


def change_for(repository: Repository, request: Request) -> Change:
    """With no checks: those of an earlier time may have asked about other cases."""
    _place_baseline(repository, request.base)
    _fetch_edited(repository.git, request.base, request.head)
    change = proposed_change(repository, request.base, request.head)
    change.needs_sandbox, change.verdict = False, Verdict.NOT_RUN
    change.save(update_fields=["needs_sandbox", "verdict"])
    change.checks.all().delete()
    return change


def _fetch_edited(git: Git, base: str, head: str) -> None:
    """A partial clone lacks the base's side of them, without which all code would count as shared."""
    if lacking := git.absent(blob for file in read_diff(git, base, head) for blob in file.blobs):
        for commit in (base, head):
            pack_blobs(git, commit, lacking)


@transaction.atomic
def _place_baseline(repository: Repository, base: str) -> None:
    """It counts as merged, so its runs fill the compile cache. Its ancestors stand in where it cannot run."""
    git, (branch, _) = repository.git, repository.branches.get_or_create(name="base")
    if branch.tip == base and not branch.shallow:
        return
    line = git.words("rev-list", "--first-parent", f"--max-count={MOST_ANCESTORS + 1}", base, "--")[::-1]
    commits = read_commits(git, base, exclude=git.words("rev-parse", f"{line[0]}^@")[:1])
    changes = list(history.group_into_changes(line, commits))
    stored = repository.changes.filter(head__sha__in=line).values_list("head__sha", "base", "pk")
    known, boundary = {(head, base): pk for head, base, pk in stored}, git.shallow_boundary()
    steps = [(each.head.sha, each.base) for each in changes if each.head.sha not in boundary]
    diffs = read_diffs(git, [step for step in steps if step not in known])
    files = {head: summarise(touched) for head, touched in diffs}
    store_survey(branch, Survey(base, 0, changes, files, known, shallow=line[0] in boundary), quietly)
