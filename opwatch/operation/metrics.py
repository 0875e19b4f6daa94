"""Prometheus metrics. They are read from the database at each scrape, so every process gives the same."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, Min, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from bot.models import Delivery, Link
from dashboard import disk
from dashboard.access.tokens import bearer_of
from dashboard.models import Attempt, Change, Repository, Runner
from dashboard.on_demand.models import Job
from opcheck.core.verdict import Verdict
from opwatch.operation import task_ages

RUN_SECONDS = (1, 5, 15, 60, 300, 900, 3600, 7200, 21600)
_RUNNER_STATES = ("attached", "draining", "out_of_service", "away")
_QUEUE = ("repository", "backend")
_QUEUE_FIELDS = ("run__setup__repository__name", "run__setup__backend")


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    user = bearer_of(request) if "Authorization" in request.headers else request.user
    if user is None:
        return HttpResponse("The token is not valid.\n", status=401, content_type="text/plain")
    installation = Installation(Repository.objects.visible_to(user), timezone.now())
    return HttpResponse(generate_latest(installation), content_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class Installation(Collector):
    repositories: QuerySet[Repository]
    now: datetime

    def collect(self) -> Iterator[Metric]:
        yield from self._queue()
        yield from self._ended()
        yield from self._verdicts()
        yield from self._github()
        yield from _disks()
        yield from _tasks()
        states = Counter((each.backend, each.state) for each in Runner.objects.exclude(backend=""))
        backends = sorted({backend for backend, _ in states})
        counted = [(each, state, states[each, state]) for each in backends for state in _RUNNER_STATES]
        yield _gauge("runners", "Runners with a token.", ["backend", "state"], counted)

    @property
    def _attempts(self) -> QuerySet[Attempt]:
        ours = Attempt.objects.filter(run__setup__repository__in=self.repositories)
        return ours.exclude(run__setup__backend="").order_by()

    def _queue(self) -> Iterator[Metric]:
        queued = self._attempts.filter(state=Attempt.State.QUEUED).values_list(*_QUEUE_FIELDS)
        running = self._attempts.filter(state=Attempt.State.RUNNING).values_list(*_QUEUE_FIELDS)
        oldest = queued.filter(not_before=None).annotate(Min("queued_at"))
        ages = [(name, backend, self._age(since)) for name, backend, since in oldest]
        known = self.repositories.filter(setups__backend__gt="").values_list("name", "setups__backend")
        queues = list(known.distinct())

        def by_queue(name: str, meaning: str, rows: Iterable[Sequence[Any]]) -> Metric:
            """An empty queue reads 0: a series that vanishes would leave an alert on it without data."""
            found = {(repository, backend): number for repository, backend, number in rows}
            return _gauge(name, meaning, _QUEUE, [(*queue, found.get(queue, 0)) for queue in queues])

        yield by_queue("runs_queued", "Runs that wait for a runner.", queued.annotate(Count("pk")))
        yield by_queue("runs_running", "Runs that a runner holds.", running.annotate(Count("pk")))
        yield by_queue("queue_age_seconds", "Of the oldest queued run that does not wait for a wheel.", ages)

    def _ended(self) -> Iterator[Metric]:
        ended = CounterMetricFamily("opwatch_attempts", "Ended attempts.", labels=[*_QUEUE, "state"])
        by_state = self._attempts.exclude(state__in=Attempt.ACTIVE).values_list(*_QUEUE_FIELDS, "state")
        for *labels, count in by_state.annotate(Count("pk")):
            ended.add_metric(labels, count)
        yield ended

        times = HistogramMetricFamily("opwatch_run_seconds", "From a claim to its report.", labels=_QUEUE)
        done = self._attempts.filter(state=Attempt.State.DONE).exclude(started_at=None)
        within = {
            f"le_{bound}": Count("pk", filter=Q(ended_at__lte=F("started_at") + timedelta(seconds=bound)))
            for bound in RUN_SECONDS
        }
        rows = done.values_list(*_QUEUE_FIELDS).annotate(
            total=Sum(F("ended_at") - F("started_at")), **within, le_inf=Count("pk")
        )
        bounds = [*(str(float(bound)) for bound in RUN_SECONDS), "+Inf"]
        for name, backend, total, *counts in rows:
            times.add_metric([name, backend], list(zip(bounds, counts, strict=True)), total.total_seconds())
        yield times

    def _verdicts(self) -> Iterator[Metric]:
        changes = Change.objects.filter(repository__in=self.repositories).order_by()
        counts = {
            (pk, verdict): count
            for pk, verdict, count in changes.values_list("repository", "verdict").annotate(Count("pk"))
        }
        rows = [
            (each.name, verdict, counts.get((each.pk, verdict), 0))
            for each in self.repositories
            for verdict in Verdict
        ]
        yield _gauge("changes", "Changes by their present verdict.", ["repository", "verdict"], rows)
        ages = [(each.name, self._age(each.fetched_at)) for each in self.repositories if each.watched]
        yield _gauge("fetch_age_seconds", "Since its branches were last read.", ["repository"], ages)

    def _github(self) -> Iterator[Metric]:
        links = Link.objects.filter(repository__in=self.repositories)
        left = links.exclude(rate_limit_left=None).values_list("repository__name", "rate_limit_left")
        yield _gauge("github_rate_limit_remaining", "Requests left this hour.", ["repository"], left)
        pauses = [
            (name, max(0, -self._age(until)))
            for name, until in links.values_list("repository__name", "paused_until")
        ]
        yield _gauge("github_paused_seconds", "Until GitHub may be asked again.", ["repository"], pauses)
        oldest = Delivery.objects.filter(handled_at=None).aggregate(at=Min("received_at"))["at"]
        yield _gauge("webhook_age_seconds", "Of the oldest not yet acted on.", [], [[self._age(oldest)]])

    def _age(self, moment: datetime | None) -> float:
        return (self.now - moment).total_seconds() if moment else 0


def _tasks() -> Iterator[Metric]:
    ages = [(queue.name, age) for queue, age in task_ages.ages().items()]
    yield _gauge("task_age_seconds", "Of the oldest of the server's own tasks that waits.", ["queue"], ages)
    yield _gauge("visitor_jobs", "Scans and splits that wait.", [], [[Job.objects.waiting().count()]])


def _disks() -> Iterator[Metric]:
    rooms, state = disk.rooms().items(), disk.state()
    yield _gauge("disk_free_bytes", "On its disk.", ["folder"], [(name, room.bytes) for name, room in rooms])
    yield _gauge("disk_free_inodes", "On its disk.", ["folder"], [(name, room.files) for name, room in rooms])
    yield _gauge("disk_low", "1 while a disk is nearly full, or full.", [], [[state != "ok"]])
    yield _gauge("disk_full", "1 while a disk is full, or refuses writes.", [], [[state == "full"]])


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> Metric:
    """Each row has the labels' values, and then the number."""
    gauge = GaugeMetricFamily(f"opwatch_{name}", meaning, labels=labels)
    for *values, number in rows:
        gauge.add_metric(list(map(str, values)), number)
    return gauge
