"""Why is my run waiting?"""

import heapq
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count
from django.utils import timezone

from dashboard.models import Attempt, Check, Repository, Run, Runner
from dashboard.queue import leases
from opcheck.core.verdict import Verdict

_RECENT_RUNS = 40
_KIND = ("run__setup", "run__tier", "run__confirming", "run__against")


@dataclass(frozen=True)
class Unserved:
    backend: str
    changes: int


@dataclass(frozen=True)
class Waiting:
    """A run in the queue. `place` counts from 1 among those of its platform, and is 0 once it runs."""

    run: int
    repository: str
    backend: str
    state: str
    place: int
    starts_in: float | None
    """Seconds, going by how long such runs have lately taken. None where that cannot be told."""
    ends_in: float | None
    obstacle: str
    """What it waits for, if not just for its turn."""
    sha: str
    reason: str
    asked_by: str
    queued_at: datetime
    runner: str | None
    cases_done: int
    cases_total: int


@dataclass(frozen=True)
class Host:
    id: int
    name: str
    state: str
    backend: str
    devices: list[str]
    slots: int
    busy: int
    sandboxed: bool
    draining: bool
    fault: str
    seen_at: datetime | None


def hosts() -> list[Host]:
    """Those that have ever said hello."""
    enrolled = Runner.objects.exclude(token_digest="").filter(offer__isnull=False)
    running = leases.held_counts()
    return [_host(runner, running[runner.pk]) for runner in enrolled]


def unserved(repositories: Iterable[Repository]) -> list[Unserved]:
    """Changes that wait for a backend with no runner, and so have nothing in the queue."""
    pending = Check.objects.filter(verdict=Verdict.PENDING, setup__repository__in=repositories)
    pending = pending.exclude(setup__backend__in=Runner.objects.attached().values("backend"))
    rows = pending.exclude(setup__backend="").values_list("setup__backend").order_by("setup__backend")
    return [Unserved(*row) for row in rows.annotate(Count("change", distinct=True))]


def queue(repositories: Iterable[Repository]) -> list[Waiting]:
    """Those that run, and then the rest in their order. Other repositories' runs count, unlisted."""
    active = Attempt.objects.active().order_by("-state", "-priority", "id")
    fields = (
        "run",
        "run__platform",
        "run__setup__repository__name",
        "run__setup__backend",
        "run__commit__sha",
    )
    own = ("state", "reason", "asked_by", "problem", "queued_at", "started_at", "not_before", "runner__name")
    rows = list(active.values(*fields, *own, *_KIND, "cases_done", "cases_total"))
    if not rows:
        return []
    now, usual = timezone.now(), _usual_seconds({row["run__setup"] for row in rows})
    runners = list(Runner.objects.attached().filter(draining=False))
    free_in: dict[str, list[float]] = {}
    places: Counter[str] = Counter()
    untold: set[str] = set()
    listed = []
    for row in rows:
        platform, name = row["run__platform"], row["run__setup__repository__name"]
        if platform not in free_in:
            slots = sum(each.profile.slots for each in runners if platform in each.profile.platforms(name))
            free_in[platform] = [0.0] * slots
        takes = usual.get(_kind(row)) or usual.get(_kind(row)[:1])
        start, obstacle, running = None, "", row["state"] == Attempt.State.RUNNING
        if running:
            start = 0.0
            takes = takes and max(0, takes - (now - row["started_at"]).total_seconds())
        elif not free_in[platform]:
            obstacle = f"No runner that takes work offers {platform}."
        elif row["not_before"] and row["not_before"] > now:
            obstacle = row["problem"]
        elif platform not in untold or free_in[platform][0] == 0:
            start = free_in[platform][0]
        if start is not None and free_in[platform]:
            heapq.heapreplace(free_in[platform], start + (1 if takes is None else takes))
        if start is not None and takes is None:
            untold.add(platform)
        places[platform] += not running
        end = None if start is None or takes is None else start + takes
        listed.append(
            Waiting(
                run=row["run"],
                repository=name,
                backend=row["run__setup__backend"],
                state=row["state"],
                place=0 if running else places[platform],
                starts_in=start,
                ends_in=end,
                obstacle=obstacle,
                sha=row["run__commit__sha"],
                reason=row["reason"],
                asked_by=row["asked_by"],
                queued_at=row["queued_at"],
                runner=row["runner__name"],
                cases_done=row["cases_done"],
                cases_total=row["cases_total"],
            )
        )
    visible = {each.name for each in repositories}
    return [each for each in listed if each.repository in visible]


def places_of(repository: Repository, runs: Collection[int]) -> dict[int, Waiting]:
    return {each.run: each for each in queue([repository]) if each.run in runs} if runs else {}


def _usual_seconds(setups: set[int]) -> dict[Sequence[Any], float]:
    """The median for each kind of run, and for each setup as a whole."""
    took = defaultdict(list)
    for setup in setups:
        latest = Run.objects.filter(setup=setup).exclude(result=None).order_by("-id").values("result")
        timed = Attempt.objects.filter(pk__in=latest[:_RECENT_RUNS]).exclude(started_at=None)
        for row in timed.values(*_KIND, "started_at", "ended_at"):
            for key in (_kind(row), _kind(row)[:1]):
                took[key].append((row["ended_at"] - row["started_at"]).total_seconds())
    return {key: statistics.median(seconds) for key, seconds in took.items()}


def _kind(row: Any) -> tuple[Any, ...]:
    return row["run__setup"], row["run__tier"], row["run__confirming"], bool(row["run__against"])


def _host(runner: Runner, busy: int) -> Host:
    profile = runner.profile if runner.offer else None
    devices = [
        f"{each.name}, {each.architecture}" + (f", {each.memory / 2**30:.0f} GiB" if each.memory else "")
        for each in (profile.devices if profile else ())
    ]
    return Host(
        id=runner.pk,
        name=runner.name,
        state=runner.state,
        backend=runner.backend,
        devices=devices,
        slots=profile.slots if profile else 0,
        busy=busy,
        sandboxed=bool(profile and profile.sandboxed),
        draining=runner.draining,
        fault=runner.fault,
        seen_at=runner.seen_at,
    )
