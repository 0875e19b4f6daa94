"""From a request to its verdict, by the steps that a server takes."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from changes.git import Git
from dashboard.config import built_in_ops
from dashboard.judging import recordings, tiers
from dashboard.judging.requests import check_change
from dashboard.judging.verdicts import advance_stalled
from dashboard.models import Change, Recording, Repository
from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.core.verdict import NO_VALUES, Verdict
from opcheck.suite import select
from opwatch.checking import rows
from opwatch.checking.local_runners import LocalRunners
from opwatch.checking.outcome import Outcome, describe, outcome_of
from opwatch.checking.request import Request
from opwatch.checking.scope import Scope, Why, scope_of_change
from opwatch.management.base import shown_progress
from opwatch.management.parsing import selection_of
from runner.devices import gpu_backends

ASKER = "opwatch check"
KEPT_FOR = timedelta(days=30)
FAST_SECONDS = 1.0
"""For the touched ops' quick cases at the head. The full tier has over 20 times as many, on two sides."""


def judge(request: Request, git: Git) -> Outcome:
    options = request.options
    rows.forget(timezone.now() - (timedelta() if options.rerun else KEPT_FOR))
    repository = rows.repository_for(request, git)
    variants = _variants(repository, options.variant)
    selection, ops_file = selection_of(vars(options)), _own_ops(repository)
    named = bool(selection.keyword or selection.ops)
    names_apis = recordings.is_on(repository) and any(map(is_api, (selection.keyword, *selection.ops)))
    if named and not names_apis:
        select(selection, ops_file)
    change = rows.change_for(repository, request)

    if named or options.all:
        scope = Scope(Why.NAMED if named else Why.ALL)
    else:
        scope = scope_of_change(change, variants, request.own_files)
    if scope.why is Why.NO_SOURCE:
        return outcome_of(request, change, scope, variants)

    with shown_progress() as progress:
        backends = dict.fromkeys(repository.recipes[name].backend for name in variants)
        runners = LocalRunners(backends, request.python, options.sandbox, request.head, progress)
        run = _Run(change, variants, runners, selection if options.tier or named else None)
        recording = run.record() if scope.wants_calls or names_apis else None
        if recording and scope.why is not Why.ALL and not named:
            scope = scope_of_change(change, variants, request.own_files, recording)
        print(describe(request, scope), file=sys.stderr)
        if scope.ops and not run.on_touched(scope.ops):
            scope = Scope(Why.UNCHECKED)
            print(describe(request, scope), file=sys.stderr)
            run.record()
        if not scope.ops:
            run.on_all()
    return outcome_of(request, change, scope, variants)


@dataclass(frozen=True)
class _Run:
    change: Change
    variants: Sequence[str]
    runners: LocalRunners
    selection: Selection | None
    """None where the options leave it open."""

    def record(self) -> Recording | None:
        """At the base, since an API that the change breaks would give no call after it."""
        repository = self.change.repository
        if not recordings.is_on(repository):
            return None
        recipe = repository.recipes[self.variants[0]]
        base = repository.commits.get(sha=self.change.base)
        if recordings.record(repository, "" if recordings.latest(repository, recipe) else ASKER, base):
            print("Recording the framework's own calls, which are kept for a week.", file=sys.stderr)
            self.runners.work()
        if (recording := recordings.latest(repository, recipe)) is None:
            why = last.problem if (last := recordings.tries(repository).last()) else ""
            print(f"No calls were recorded, so only the declared ops are run. {why}", file=sys.stderr)
        return recording

    def on_all(self) -> None:
        check_change(self.change, self.selection, ASKER, variants=self.variants)
        self._finish()

    def on_touched(self, ops: Sequence[str]) -> bool:
        """False, and nothing is kept, where the framework or its adapter has none of their cases."""
        for variant in self.variants:
            routine = tiers.routine(self.change.repository, variant)
            for tier in [self.selection.tier] if self.selection else routine:
                self._ask(variant, tier, ops)
        self._finish()
        self.change.checks.filter(reason=NO_VALUES).exclude(tier=Tier.QUICK).delete()
        if not self.change.checks.exclude(reason=NO_VALUES).exists():
            self.change.checks.all().delete()
            return False
        for check in [] if self.selection else list(self.change.checks.filter(tier=Tier.QUICK)):
            cases = report.cases if check.head and (report := check.head.report) else ()
            is_fast = cases and sum(case.seconds for case in cases) < FAST_SECONDS
            if is_fast and Tier.FULL in tiers.touched(self.change.repository, check.variant):
                gave_values = {case.op for case in cases if case.status.works or case.status.fails}
                self._ask(check.variant, Tier.FULL, [op for op in gave_values if not is_api(op)])
        self._finish()
        return True

    def _ask(self, variant: str, tier: Tier, ops: Sequence[str]) -> None:
        allowed = self.change.repository.config.variants[variant].ops_in(tier)
        ops = [op for op in ops if is_api(op) or op in (allowed or ops)]
        if tier.in_slabs:
            ops = [op for op in ops if op in built_in_ops(tier)]
        if ops:
            selection = replace(self.selection or Selection(), tier=tier, ops=tuple(sorted(ops)))
            check_change(self.change, selection, ASKER, variants=[variant])

    def _finish(self) -> None:
        self.runners.work()
        advance_stalled()
        if check := self.change.checks.filter(verdict=Verdict.PENDING).first():
            raise BadInput(f"the check of {check} could not be finished: {check.reason}")


def _variants(repository: Repository, named: Sequence[str]) -> list[str]:
    """By default those whose backend this host has. One that is named is taken on trust."""
    backends = {name: recipe.backend for name, recipe in repository.recipes.items() if not recipe.upload}
    if unknown := set(named) - backends.keys():
        raise BadInput(f"no variant {min(unknown)!r} can be run: choose from {', '.join(backends)}")
    here = {"cpu", *(gpu_backends() if not named and set(backends.values()) != {"cpu"} else ())}
    if chosen := list(dict.fromkeys(named)) or [name for name in backends if backends[name] in here]:
        return chosen
    raise BadInput(f"this host has no device for {', '.join(backends)}: --variant runs one all the same")


def _own_ops(repository: Repository) -> Path | None:
    if not repository.ops_file:
        return None
    path: Path = settings.OPWATCH_HOME / "ops.py"
    path.write_text(repository.ops_file, "utf-8")
    rows.note_own_ops(repository, path)
    return path
