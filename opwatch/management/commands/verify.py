import sys
import time
from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict
from typing import Any

from django.db.models import Q, QuerySet

from changes.history import Kind, resolve_range
from changes.sources import Source
from dashboard.judging import platforms, recordings
from dashboard.judging.requests import check_change
from dashboard.lacks import require_runnable
from dashboard.models import Attempt, Change, Check, Repository, Runner
from dashboard.models.checks import TOUCHED, scope_of
from opcheck.core.errors import BadInput
from opcheck.core.selection import Tier, is_api
from opcheck.core.verdict import Verdict
from opcheck.suite import select
from opwatch.embedded import Embedded, embedded
from opwatch.judged import Judged as Judged  # a released name
from opwatch.judged import print_table, read_verdict
from opwatch.management.base import OpwatchCommand, migrate, shown_progress
from opwatch.management.parsing import add_run_arguments, selection_of
from runner.cli import interpreter_path
from runner.devices import gpu_backends
from runner.environment import fingerprint


class Command(OpwatchCommand):
    help = "Run and judge each change in a range, through the queue. Exits 1 on a regression."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = (
            "It uses the attached runners, and starts its own where a backend of this host has none or "
            "--python is given. A narrowed check stands beside the whole one, and does not replace its "
            "verdict. The JSON is `changes`, each with `commit`, `pull_request`, `title`, `verdict`, "
            "`reason`, `regressed`, `fixed`, `flaky`, `not_checked`, `fails_otherwise`, `warning`, "
            "`more_precise`, `results_changed`, `exercised`, `blame_shared_with`, `variants`, `import_error` "
            "and `url`."
        )
        parser.add_argument("name", help="an ingested repository")
        parser.add_argument("range", metavar="A..B", help="the changes after A, up to B")
        add_run_arguments(
            parser, "the quick one, and without -k or --op also the full one on the touched ops"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        selection = selection_of(options)
        on_touched = [] if options["tier"] or selection.keyword or selection.ops else [Tier.QUICK, Tier.FULL]
        python = options["python"] and interpreter_path(options["python"])
        if python:
            fingerprint(python)
        migrate()
        repository = _runnable(options["name"])
        names_apis = recordings.is_on(repository) and any(map(is_api, (selection.keyword, *selection.ops)))
        if not (repository.ops_file or names_apis):  # whose cases only a runner can tell
            select(selection)
        changes = _changes_in(repository, options["range"])

        with embedded() as stack:
            runners = _runners(stack, repository, python)
            if changes and (
                names_apis or not (selection.keyword or selection.ops or selection.tier.in_slabs)
            ):
                _record_first(stack, repository, changes[0], runners)
            for change in changes:
                check_change(change, selection, "opwatch verify", runners, on_touched=on_touched)
            checks = Check.objects.exclude(setup__backend="").filter(
                Q(tier=selection.tier, keyword=selection.keyword, scope=scope_of(selection.ops))
                | Q(tier__in=on_touched, scope=TOUCHED),
                change__in=changes,
                variant__in=repository.recipes,
            )
            _wait(stack, repository, checks)
            judged = [read_verdict(change, checks.filter(change=change)) for change in changes]

        if options["json"]:
            self.write_json({"changes": [asdict(each) for each in judged]})
        else:
            print_table(judged)
        if any(each.fails(or_no_answer=options["fail_on_inconclusive"]) for each in judged):
            sys.exit(1)


def _runnable(name: str) -> Repository:
    repository = Repository.objects.filter(name=name).first()
    if repository is None:
        known = ", ".join(Repository.objects.values_list("name", flat=True)) or "none"
        raise BadInput(f"no repository {name!r} has been ingested (there is: {known})")
    require_runnable(repository.config, repository.adapter, name)
    return repository


def _changes_in(repository: Repository, typed: str) -> list[Change]:
    tips = dict(repository.branches.exclude(tip="").values_list("name", "tip"))
    if Source(repository.source).is_remote and tips:  # a mirror has no HEAD of its own
        tips["HEAD"] = next(iter(tips.values()))
    heads = resolve_range(repository.git, typed, tips)
    stored = repository.changes.filter(head__sha__in=heads).select_related("head", "pull_request")
    by_head = {change.head.sha: change for change in stored.exclude(kind=Kind.RANGE).order_by("base")}
    if unknown := [sha for sha in heads if sha not in by_head]:
        raise BadInput(f"{unknown[0][:10]} is not a change on an ingested branch of {repository.name}")
    return [by_head[sha] for sha in heads]


def _runners(stack: Embedded, repository: Repository, python: str | None) -> list[Runner]:
    """Those to be used. A backend of this host gets a new one if it has none, or if `python` is given."""
    wanted = {recipe.backend for recipe in repository.recipes.values() if not recipe.upload}
    needed = wanted & {"cpu", *gpu_backends()}
    own = sorted(
        backend for backend in needed - stack.backends if python or not _is_served(repository, backend)
    )
    started = stack.start_runners(own, python) if own else []
    return [*started, *Runner.objects.attached().exclude(backend__in=own)]


def _is_served(repository: Repository, backend: str) -> bool:
    return bool(platforms.offered(repository.name, backend, ops_file=bool(repository.ops_file)))


def _record_first(stack: Embedded, repository: Repository, first: Change, runners: list[Runner]) -> None:
    """From before the range, since an API that one of its changes breaks would give no call after it."""
    if not recordings.is_on(repository) or repository.recordings.exists():
        return
    start = repository.commits.filter(sha=first.base).first() or first.head
    recordings.record(repository, "opwatch verify", start, runners)
    with shown_progress() as progress:
        while recordings.is_under_way(repository):
            progress("Recording calls", 0, 0)
            stack.keep_running()
            time.sleep(0.25)
    if not repository.recordings.exists():
        why = last.problem if (last := recordings.tries(repository).last()) else "No runner can record."
        print(f"No calls were recorded, so only the declared ops are run. {why}", file=sys.stderr)


def _wait(stack: Embedded, repository: Repository, checks: QuerySet[Check]) -> None:
    """Until each check is judged, or is left pending for want of a runner that this host cannot supply."""
    told: set[str] = set()
    with shown_progress() as progress:
        while True:
            pending = Counter(checks.filter(verdict=Verdict.PENDING).values_list("setup__backend", flat=True))
            total = checks.count()  # one goes away where its change touches no op
            progress("Judging", total - pending.total(), total)
            if pending and not any(_is_served(repository, backend) for backend in pending):
                _runners(stack, repository, None)  # the server that was relied on may have stopped
            if not any(_is_served(repository, backend) for backend in pending):
                return
            waits = Attempt.objects.queue().filter(run__checks__in=checks).exclude(problem="")
            for wait in set(waits.values_list("problem", flat=True)) - told:
                print(f"Waiting. {wait}", file=sys.stderr)
                told.add(wait)
            stack.keep_running()
            time.sleep(0.25)
