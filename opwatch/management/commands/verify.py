import sys
import time
from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from rich.console import Console
from rich.table import Table
from rich.text import Text

from changes.history import Kind, resolve_range
from changes.sources import Source
from dashboard.insights.excerpts import StoredReport
from dashboard.judging import platforms, recordings
from dashboard.judging.requests import check_change
from dashboard.judging.verdicts import overall
from dashboard.models import Attempt, CaseMove, Change, Check, Repository, Runner
from dashboard.models.checks import TOUCHED, scope_of
from dashboard.models.history import state_of
from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.core.verdict import Move, Verdict
from opcheck.suite import select
from opwatch.embedded import Embedded, embedded
from opwatch.management.base import OpwatchCommand, migrate, shown_progress
from runner.cli import interpreter_path
from runner.devices import gpu_backends
from runner.environment import fingerprint

_STYLES: dict[str, str] = {Verdict.REGRESSION: "bold red", Verdict.FIXED: "green", Verdict.UNCHANGED: "dim"}
_CASES_NAMED = 3
_NO_ANSWER = (Verdict.INCONCLUSIVE, Verdict.PENDING)


@dataclass(frozen=True)
class Judged:
    commit: str
    pull_request: int | None
    title: str
    verdict: Verdict
    reason: str
    regressed: list[str]
    fixed: list[str]
    flaky: list[str]
    blame_shared_with: list[str]
    variants: dict[str, str]
    more_precise: list[str] = field(default_factory=list)
    import_error: str = ""
    url: str = ""
    results_changed: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    fails_otherwise: list[str] = field(default_factory=list)
    warning: str = ""


class Command(OpwatchCommand):
    help = "Run and judge each change in a range, through the queue. Exits 1 on a regression."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="an ingested repository")
        parser.add_argument("range", metavar="A..B", help="the changes after A, up to B")
        parser.add_argument("--python", metavar="PATH", help="the interpreter in which the framework runs")
        parser.add_argument(
            "--tier",
            type=str.lower,
            choices=list(map(str, Tier)),
            help="by default the quick one, and without -k or --op also the full one on the touched ops",
        )
        parser.add_argument(
            "-k", dest="keyword", metavar="TEXT", default="", help="cases whose id contains this"
        )
        parser.add_argument(
            "--op", action="append", default=[], metavar="NAME", help="only this op; may be repeated"
        )
        parser.add_argument(
            "--fail-on-inconclusive",
            action="store_true",
            help="also exit 1 if a change is inconclusive, or is left pending",
        )
        parser.add_argument("--json", action="store_true", help="print the verdicts as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        selection = Selection(
            Tier(options["tier"] or Tier.QUICK), options["keyword"], ops=tuple(sorted(set(options["op"])))
        )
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
            judged = [_judged(change, checks.filter(change=change)) for change in changes]

        if options["json"]:
            self.write_json({"changes": [asdict(each) for each in judged]})
        else:
            _print(judged)
        failing = {Verdict.REGRESSION, *(_NO_ANSWER if options["fail_on_inconclusive"] else ())}
        if any(failing.intersection(each.variants.values()) for each in judged):
            sys.exit(1)


def _runnable(name: str) -> Repository:
    repository = Repository.objects.filter(name=name).first()
    if repository is None:
        known = ", ".join(Repository.objects.values_list("name", flat=True)) or "none"
        raise BadInput(f"no repository {name!r} has been ingested (there is: {known})")
    if all(recipe.upload for recipe in repository.recipes.values()):
        raise BadInput(
            f"the settings of {name} do not say how to get the framework and call it: see --config"
        )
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


def _judged(change: Change, checks: QuerySet[Check]) -> Judged:
    def cases(move: Move) -> list[str]:
        moved = CaseMove.objects.filter(found_by__in=checks, move=move)
        return list(dict.fromkeys(moved.values_list("case_id", flat=True)))

    sharing = Change.objects.filter(passed_over_by__in=checks.filter(verdict=Verdict.REGRESSION))
    return Judged(
        commit=change.head.sha,
        pull_request=change.pull_request.number if change.pull_request else None,
        title=change.title,
        verdict=overall(check.verdict for check in checks),
        reason=" ".join(dict.fromkeys(check.reason for check in checks if check.reason)),
        warning=" ".join(dict.fromkeys(check.warning for check in checks if check.warning)),
        regressed=cases(Move.REGRESSED),
        fixed=cases(Move.FIXED),
        flaky=cases(Move.FLAKY),
        blame_shared_with=list(sharing.order_by("id").values_list("head__sha", flat=True).distinct()),
        variants={
            name: overall(check.verdict for check in checks if check.variant == name)
            for name in dict.fromkeys(check.variant for check in checks)
        },
        more_precise=cases(Move.MORE_PRECISE),
        results_changed=cases(Move.RESULTS_CHANGED),
        not_checked=cases(Move.NOT_CHECKED),
        fails_otherwise=cases(Move.FAILS_OTHERWISE),
        import_error=_import_error(checks),
        url=settings.OPWATCH_PUBLIC_URL + change.get_absolute_url(),
    )


def _import_error(checks: QuerySet[Check]) -> str:
    """The head's, or else that of a baseline which left the change without an answer."""
    judged = checks.filter(verdict__in=[Verdict.REGRESSION, Verdict.INCONCLUSIVE])
    sides = (side for check in judged for side in (check.head, check.base))
    return next(filter(None, (StoredReport(side).about.import_error for side in sides)), "")


def _state(judged: Judged) -> str:
    return state_of(judged.verdict, judged.results_changed, judged.warning)


def _print(judged: list[Judged]) -> None:
    table = Table("Commit", "PR", "Verdict", "Change", box=None, pad_edge=False)
    for each in judged:
        notes = [each.title, each.reason, each.warning, each.import_error.strip().rpartition("\n")[2][:500]]
        moved = {
            "regressed": each.regressed,
            "fixed": each.fixed,
            "flaky": each.flaky,
            "not checked": each.not_checked,
            "fails otherwise": each.fails_otherwise,
            "more precise": each.more_precise,
            "changed": each.results_changed,
        }
        for word, ids in moved.items():
            notes += [f"  {word}: {case_id}" for case_id in ids[:_CASES_NAMED]]
            if len(ids) > _CASES_NAMED:
                notes.append(f"  and {len(ids) - _CASES_NAMED} more")
        if each.blame_shared_with:
            notes.append(f"Shares the blame with {', '.join(sha[:10] for sha in each.blame_shared_with)}.")
        printable = ("".join(char for char in note if char.isprintable()) for note in notes if note)
        table.add_row(
            each.commit[:10],
            f"#{each.pull_request}" if each.pull_request else "",
            Text(_state(each), _STYLES.get(_state(each), "yellow")),
            Text("\n".join(printable), overflow="fold"),
        )
    console = Console(highlight=False)
    console.print(table)
    for each in judged:  # not in the table, which would fold a link
        if each.verdict in (Verdict.REGRESSION, *_NO_ANSWER):
            console.print(Text(f"{each.commit[:10]}: {each.url}"), soft_wrap=True)
    console.print(", ".join(f"{n} {verdict}" for verdict, n in Counter(map(_state, judged)).items()))
