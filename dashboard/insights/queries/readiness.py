"""Can this repository be run, and if not, what does it lack? It reads rows, and runs nothing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from dashboard import lacks
from dashboard.config_checks import declared_by
from dashboard.insights.models import PlacedVerdict
from dashboard.judging import platforms
from dashboard.judging.requests import is_outdated
from dashboard.lacks import Lack, Need
from dashboard.models import Attempt, Check, Repository, Runner
from opcheck.core.errors import BadInput
from opcheck.core.selection import Tier
from opcheck.core.verdict import Verdict
from opcheck.running.adapter import read_adapter
from runner.protocol import Recipe
from runner.runner_faults import missing_dependency

_OF_SETTINGS = (Need.VARIANT, Need.ADAPTER, Need.SOURCE)


@dataclass(frozen=True)
class Readiness:
    lacks: list[Lack]
    tried: list[Check]
    """The quick checks of the newest merged change that was judged. No pull request has a say here."""

    def steps(self) -> list[tuple[Need, str, list[Lack]]]:
        """Each need, whether it is `done`, `failing` or `unknown`, and what it lacks."""
        failing = {each.need for each in self.lacks}
        # Settings are judged by themselves. The rest is known only as far as the first that fails.
        reached = takewhile(lambda need: need not in failing, Need)
        met = [*_OF_SETTINGS, *(need for need in reached if self.tried or need is Need.RUNNER)]
        states = dict.fromkeys(met, "done") | dict.fromkeys(failing, "failing")
        return [
            (need, states.get(need, "unknown"), [each for each in self.lacks if each.need is need])
            for need in Need
        ]


def readiness(repository: Repository) -> Readiness:
    found = list(lacks.in_settings(repository.config, repository.adapter))
    if not (recipes := repository.recipes):
        return Readiness(found, [])
    backends = sorted({recipe.backend for recipe in recipes.values() if not recipe.upload})
    runners = list(Runner.objects.attached().filter(backend__in=backends))
    found += (
        lacks.no_runner(backend)
        for backend in backends
        if not platforms.offered(repository.name, backend, runners, ops_file=bool(repository.ops_file))
    )
    tried = []
    for check in _newest_checks(repository):
        if check.variant not in recipes:
            continue
        if check.verdict != Verdict.INCONCLUSIVE:
            tried.append(check)
        elif not is_outdated(check) and (attempt := _at_head(check)):
            tried.append(check)
            if (lack := _shown_by(attempt, check.setup.recipe)) and str(lack) not in map(str, found):
                found.append(replace(lack, run=attempt.run_id))
    return Readiness(found, tried)


def _newest_checks(repository: Repository) -> Iterator[Check]:
    unjudged = (Verdict.PENDING, Verdict.NOT_RUN)
    placed = PlacedVerdict.objects.filter(branch=repository.branches.values("pk")[:1])
    newest = placed.exclude(verdict__in=unjudged).order_by("-position").values("placement__change")[:1]
    checks = Check.objects.filter(change=newest, tier=Tier.QUICK, keyword="", scope="")
    for check in checks.exclude(verdict__in=unjudged).select_related("change"):
        check.change.repository = repository
        yield check


def _at_head(check: Check) -> Attempt | None:
    """None where it was cancelled, lost or never began, which tells nothing of the repository."""
    if check.head:
        return check.head
    attempts = Attempt.objects.filter(run__checks=check, run__commit=check.change.head_id)
    latest = attempts.last()
    return latest if latest and latest.state in (Attempt.State.FAILED, Attempt.State.BROKEN) else None


def _shown_by(attempt: Attempt, recipe: Recipe) -> Lack | None:
    if attempt.report:
        return lacks.in_report(attempt.report, _package(recipe))
    if module := missing_dependency(attempt.problem):
        return lacks.no_dependency(_package(recipe), module)
    return lacks.not_started(attempt.problem)


def _package(recipe: Recipe) -> str:
    with suppress(BadInput):
        return (read_adapter(recipe.target) if recipe.target else declared_by(recipe.adapter)).packages[-1]
    return "the framework"
