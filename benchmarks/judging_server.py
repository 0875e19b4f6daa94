"""The server's side of judging.py."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any
from unittest.mock import patch

from django.conf import settings
from django.db import connection, transaction

from benchmarks.metering import cpu_clock
from benchmarks.pages_story import story
from benchmarks.runners import DEVICE, PROFILE, add_commits
from dashboard import tasks
from dashboard.coverage.narrowing import narrow
from dashboard.ingest.updating import ingest
from dashboard.insights import recording
from dashboard.judging import evaluation, verdicts
from dashboard.models import Attempt, Check, Repository, Run, Runner
from dashboard.models.checks import TOUCHED
from dashboard.queue import leases, results
from dashboard.queue.locks import lock_repository
from opcheck.core import report_json
from opcheck.core.selection import Selection
from opcheck.suite import select
from opwatch.operation.processes import loaded_application
from runner.protocol import Ending, Outcome
from tests.repos import Repo

WARMING, TIMED = 3, 20
STEPS: dict[str, list[tuple[Any, str]]] = {
    "finding the checks": [(tasks.judge, "run"), (verdicts, "advance")],
    "walking to the runs": [(verdicts, "_inquire")],
    "reading and comparing": [(Attempt, "abridged"), (evaluation, "compare")],
    "storing the verdict": [(verdicts, "_record")],
    "summing up, receivers": [(verdicts, "sum_up")],
    "indexing for the pages": [(recording, "read_change")],
}


class Meter:
    """Charges CPU time and queries to the innermost step, and notes if the repository's lock is held."""

    def __init__(self) -> None:
        self.seconds: defaultdict[tuple[str, bool], float] = defaultdict(float)
        self.queries: Counter[str] = Counter()
        self._clock, self._since = cpu_clock(), 0.0
        self._steps: list[str] = []
        self._locked = False

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            for step, functions in STEPS.items():
                for owner, name in functions:
                    stack.enter_context(patch.object(owner, name, self.timed(step, getattr(owner, name))))
            stack.enter_context(patch.object(verdicts, "lock_repository", self._locking(lock_repository)))
            stack.enter_context(connection.execute_wrapper(self._counted))
            yield

    def timed(self, step: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            self._charge()
            self._steps.append(step)
            try:
                return function(*arguments, **named)
            finally:
                self._charge()
                self._steps.pop()

        return call

    def _locking(self, lock: Callable[[int], None]) -> Callable[[int], None]:
        def note(locked: bool) -> None:
            self._charge()
            self._locked = locked

        def call(repository_id: int) -> None:
            lock(repository_id)
            note(True)
            transaction.on_commit(lambda: note(False))

        return call

    def _counted(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        self.queries[self._steps[-1]] += 1
        return execute(*arguments)

    def _charge(self) -> None:
        before, self._since = self._since, self._clock()
        if self._steps:
            self.seconds[self._steps[-1], self._locked] += self._since - before


def outcomes(moved_ops: int) -> Iterator[Outcome]:
    """Each with the statuses of the one before, and other bits in some of the ops."""
    ids = [case.id for case in select(Selection())]
    report = next(story(ids, [], seed=0)).report
    ops = list(dict.fromkeys(case.op for case in report.cases))
    texts: dict[str, list[str]] = {op: [] for op in ops}
    opening, *cases, closing = report_json.pieces(report)
    for case, text in zip(report.cases, cases, strict=True):
        texts[case.op].append(text)
    by_op, digests = {op: "".join(own) for op, own in texts.items()}, dict.fromkeys(ops, "generated")
    print(f"Reports of {len(ids):,} cases of {len(ops)} ops, {sum(map(len, cases)) / 1e6:.1f} MB each\n")
    for number in count():
        for op in (ops[(number * moved_ops + at) * 37 % len(ops)] for at in range(moved_ops)):
            by_op[op] = "".join(texts[op]).replace('"digest":"', f'"digest":"{number:x}')
        yield Outcome(ending=Ending.DONE, report=opening + "".join(by_op.values()) + closing, digests=digests)


def fill_queue(changes: int) -> Runner:
    offer = PROFILE.model_dump(mode="json")
    runner = Runner.objects.create(
        name="benchmark-data", backend="cpu", offer=offer, seen_at="2999-01-01 00:00Z"
    )
    runner.issue_token()
    repo = Repo.create(settings.OPWATCH_HOME / "project")
    repo.commit("Start", {"version": "0"})
    overrides = f'target = "sample"\nimport_from = "."\ncatch_up = {changes}'
    ingest(repository := Repository(name="project", source=str(repo.path), overrides=overrides), None)
    add_commits(repo, changes)
    ingest(repository, None)
    for check_id in Check.objects.filter(scope=TOUCHED).values_list("pk", flat=True):
        narrow(check_id)  # as the worker does long before there are results
    return runner


def main(backlog: int, moved_ops: int) -> None:
    loaded_application()
    logging.disable(logging.INFO)
    runner, made = fill_queue(WARMING + TIMED + backlog), outcomes(moved_ops)

    def report(meter: Meter) -> int:
        attempt = leases.claim(runner, DEVICE.architecture)
        if not (attempt and attempt.lease):
            sys.exit("The queue is empty.")
        meter.timed("report", results.accept)(runner, attempt.lease, next(made))
        return attempt.run_id

    for runs in (1 + WARMING, TIMED):
        meter = Meter()
        for _ in range(runs):
            run_id = report(meter)
            with meter.running():
                tasks.judge.run(run_id)
    show(meter)
    for _ in range(backlog):
        report(meter)


def show(meter: Meter) -> None:
    ms = {key: 1000 * seconds / TIMED for key, seconds in meter.seconds.items()}
    rows = {
        step: [
            ms.get((step, False), 0) + (held := ms.get((step, True), 0)),
            held,
            meter.queries[step] / TIMED,
        ]
        for step in STEPS
    }
    rows["all"] = whole, locked, _ = [sum(column) for column in zip(*rows.values(), strict=True)]
    print("A worker that keeps up: its CPU time and the database's, for a change")
    print(f"{'':24}{'ms':>7}{'with the lock':>15}{'queries':>9}")
    for step, row in rows.items():
        print("{:24}{:7.1f}{:15.1f}{:9.0f}".format(step, *row))
    print(f"\nSo a core judges {1000 / whole:.0f} a second, and the lock allows {1000 / locked:.0f}.")
    print(f"Before that, the web process takes {ms['report', False]:.0f} ms to check and store a report.")


def send_backlog() -> None:
    awaited = Run.objects.filter(checks__verdict="pending").distinct().order_by("pk")
    for run_id in awaited.values_list("pk", flat=True):
        tasks.judge.delay(run_id)
