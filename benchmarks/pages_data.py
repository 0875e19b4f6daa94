"""Storing generated results for the newest changes of a branch, in the rows that real ones would have.

Judging 21,000 reports one by one takes an hour, so the rows are written in bulk. They would take 10 GB,
so only some of the runs have their report, and those are the ones whose pages are asked for.
"""

import random
import zlib
from collections import Counter
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import compress, count, islice
from typing import Any, TypeVar

from django.db.models import F, Model
from django.utils import timezone

from benchmarks.pages_history import insert
from benchmarks.pages_story import LABEL, Step, story
from dashboard.coverage.assessing import scanner_for
from dashboard.coverage.models import Assessment, CellMove, TouchedOp
from dashboard.insights.check_excerpts import packed_excerpt, source_of
from dashboard.insights.indexing import index_words
from dashboard.insights.models import Breakage, Excerpt, Lane, PlacedVerdict, Reading
from dashboard.insights.packing import Layout, count_failing
from dashboard.insights.recording import reading_of
from dashboard.judging.requests import setup_for
from dashboard.judging.verdicts import SAME_STATUS, overall
from dashboard.models import (
    Attempt,
    Branch,
    CaseMove,
    Change,
    Check,
    Mute,
    OpSummary,
    Placement,
    PullRequest,
    Repository,
    Run,
    Runner,
    Setup,
)
from dashboard.models.packed_numbers import pack_numbers
from opcheck.core.report import Report
from opcheck.core.selection import Selection
from opcheck.core.verdict import Move, Verdict
from opcheck.running.speed import timed_cases
from opcheck.suite import select
from runner.protocol import Device, Profile

BACKENDS = ("cpu", "cuda", "rocm")
SETTINGS = 'target = "paddle"\nwheel = "/benchmark-data/{sha}.whl"\n' + "".join(
    f"[variants.{name}]\nenabled = true\n" for name in BACKENDS
)
OPEN_PULLS, QUEUED = 500, 200
REPORTS_EVERY, LATEST = 50, 10
"""Reports are stored at every so many changes, at the latest few, and at a third of the regressions."""
Row = TypeVar("Row", bound=Model)
_CHUNK = 250
_LOG = zlib.compress(f"{LABEL}\n{random.Random(0).randbytes(800).hex()}".encode())
_REPORT = ("packed_report", "packed_index", "packed_outline")
_SUMMARY = ("run_id", "op", "passed", "imprecise", "failing", "unsupported", "skipped")


def generate(branch: Branch, judged: int) -> None:
    Repository.objects.update(overrides=SETTINGS)
    repository = branch.repository = Repository.objects.get()
    placements = list(branch.placements.select_related("change").order_by("-position")[: judged + 1])[::-1]
    ids = [case.id for case in select(Selection())]
    verdicts: list[list[str]] = [[] for _ in placements[1:]]
    writers = [_Writer(branch, backend, ids, placements[0]) for backend in BACKENDS]
    for start in range(0, judged, _CHUNK):
        for writer in writers:
            for at, verdict in enumerate(writer.write(placements[1 + start : 1 + start + _CHUNK]), start):
                verdicts[at].append(verdict)
    placed = [(each, overall(own).value) for each, own in zip(placements[1:], verdicts, strict=True)]
    rows = ((each.pk, branch.pk, each.position, verdict) for each, verdict in placed)
    insert(PlacedVerdict, ["placement_id", "branch_id", "position", "verdict"], rows)
    for verdict in Verdict:
        own = branch.verdicts.filter(verdict=verdict).values("placement__change")
        Change.objects.filter(pk__in=own).update(verdict=verdict)
    _assess(repository, ids)
    _make_busy(repository, writers, placements, ids)
    while index_words(repository.pk):
        pass


@dataclass
class _Packed:
    """What is stored of one report. Each attempt stores its own copy, so making it once changes no size."""

    report: Report
    reading: Reading
    summaries: list[tuple[Any, ...]]

    @cached_property
    def attempt(self) -> Attempt:
        attempt = Attempt()
        attempt.pack(self.report, "")
        return attempt


class _Writer:
    """One backend's rows."""

    def __init__(self, branch: Branch, backend: str, ids: list[str], first: Placement) -> None:
        repository = branch.repository
        self.setup: Setup = setup_for(repository, repository.recipes[backend])
        self.profile = Profile(
            backend=backend,
            devices=[Device(name="Benchmark data", architecture="generated")],
            slots=4,
            environments={"*": "none"},
            suite="generated",
        )
        self.platform = self.profile.platforms(repository.name)[0]
        self._lane = Lane.objects.create(repository=repository, branch=branch, variant=backend, tier="quick")
        timed = sorted(case.id for case in timed_cases(backend)) if backend != "cpu" else []
        self._steps, self._keys = story(ids, timed, BACKENDS.index(backend)), count()
        self._layout = Layout(tuple(sorted(ids)))
        self._packed: _Packed | None = None
        self._tip = branch.length - 1
        self._last: Attempt | None = None
        self.write([first], judge=False)

    def run(self, placement: Placement, **fields: Any) -> Run:
        key = f"benchmark-data {self.setup.backend} {next(self._keys)}"
        commit = placement.change.head_id
        return Run(
            key=key, setup=self.setup, commit_id=commit, platform=self.platform, tier="quick", **fields
        )

    def write(self, placements: list[Placement], judge: bool = True) -> list[str]:
        steps = list(islice(self._steps, len(placements)))
        packed = [self._pack(step) for step in steps]
        whole = [self._keeps_report(*each) for each in zip(placements, steps, strict=True)]
        heads = self._attempts(
            [self.run(each) for each in placements],
            [
                {name: getattr(each.attempt, name) for name in _REPORT if kept}
                for each, kept in zip(packed, whole, strict=True)
            ],
        )
        timed: list[Any] = [None] * len(steps)
        if steps[0].timings:
            runs = [self.run(each, against_id=each.change.head_id) for each in placements]
            measured = (step.timings * kept for step, kept in zip(steps, whole, strict=True))
            timed = self._attempts(runs, [{"measured": [vars(each) for each in own]} for own in measured])
        summarised = compress(zip(heads, packed, strict=True), whole)
        insert(
            OpSummary, _SUMMARY, ((head.run_id, *row) for head, own in summarised for row in own.summaries)
        )
        bases, self._last = [self._last, *heads], heads[-1]
        if not judge:
            return []
        checks = _saved(
            [self._check(*each) for each in zip(placements, steps, bases, heads, timed, strict=False)]
        )
        needed = (
            (each.pk, side.run_id) for each in checks for side in (each.base, each.head, each.timed) if side
        )
        insert(Check.runs.through, ["check_id", "run_id"], needed)
        readings = _saved(
            [self._reading(*each) for each in zip(placements, steps, checks, packed, strict=True)]
        )
        _saved([self._excerpt(*each) for each in compress(zip(checks, steps, strict=True), whole)])
        moved = [
            (reading, case)
            for reading, step in zip(readings, steps, strict=True)
            for case in step.comparison.cases
        ]
        _saved(
            [
                CaseMove(
                    found_by=at.of,
                    case_id=case.id,
                    move=case.move,
                    before=case.before.status,
                    after=case.after.status,
                    note=case.note,
                )
                for at, case in moved
                if case.move not in SAME_STATUS
            ]
        )
        _saved(
            [
                Breakage(
                    reading=at,
                    lane=self._lane,
                    position=at.position,
                    case_id=case.id,
                    status=case.after.status,
                    blamed=True,
                )
                for at, case in moved
                if case.move is Move.REGRESSED
            ]
        )
        return [check.verdict for check in checks]

    def _keeps_report(self, placement: Placement, step: Step) -> bool:
        is_due = placement.position % REPORTS_EVERY == 0 or placement.position > self._tip - LATEST
        return is_due or (placement.position % 3 == 0 and step.comparison.verdict is Verdict.REGRESSION)

    def _pack(self, step: Step) -> _Packed:
        if self._packed is None or step.report is not self._packed.report:
            reading = reading_of(step.report, {each.id: each.head_seconds for each in step.timings})
            by_op = {op: reading.statuses[part] for op, part in self._layout.ops.items()}
            summaries = [
                (op, own.count("p"), own.count("i"), count_failing(own), own.count("u"), 0)
                for op, own in by_op.items()
            ]
            self._packed = _Packed(step.report, reading, summaries)
        return self._packed

    def _excerpt(self, check: Check, step: Step) -> Excerpt:
        cases = step.comparison.cases
        moves = {
            each.id: (each.before.status, each.after.status) for each in cases if each.move not in SAME_STATUS
        }
        before, after = (
            Report(tuple(each.before for each in cases)),
            Report(tuple(each.after for each in cases)),
        )
        packed = packed_excerpt(before, after, moves)
        return Excerpt(of=check, source=source_of(check), case_count=len(step.report.cases), **packed)

    def _attempts(self, runs: list[Run], fields: list[dict[str, Any]]) -> list[Attempt]:
        now = timezone.now()
        alike = {"state": "done", "priority": 10, "reason": LABEL, "packed_log": _LOG, "ended_at": now}
        attempts = _saved(
            [
                Attempt(run=run, started_at=now - timedelta(minutes=4), **alike, **own)
                for run, own in zip(_saved(runs), fields, strict=True)
            ]
        )
        # The ids of both were given out in a row.
        Run.objects.filter(pk__range=(runs[0].pk, runs[-1].pk)).update(
            result=F("pk") + attempts[0].pk - runs[0].pk
        )
        return attempts

    def _check(
        self, placement: Placement, step: Step, base: Attempt | None, head: Attempt, timed: Attempt | None
    ) -> Check:
        now = timezone.now()
        return Check(
            change=placement.change,
            variant=self.setup.backend,
            tier="quick",
            setup=self.setup,
            platform=self.platform,
            asked_at=now,
            deadline=now,
            judged_at=now,
            verdict=step.comparison.verdict,
            reason=LABEL,
            counts=dict(Counter(case.move.value for case in step.comparison.cases)),
            base=base,
            head=head,
            timed=timed,
        )

    def _reading(self, placement: Placement, step: Step, check: Check, packed: _Packed) -> Reading:
        reading = copy(packed.reading)
        reading.of, reading.lane, reading.narrowed = check, self._lane, False
        reading.placement, reading.position = placement, placement.position
        reading.times = pack_numbers([each.head_seconds for each in step.timings])
        return reading


def _saved(rows: list[Row]) -> list[Row]:
    return type(rows[0])._default_manager.bulk_create(rows) if rows else rows


def _assess(repository: Repository, ids: list[str]) -> None:
    """Every change touches an op, one of the suite's in a third of them, and one in five adds cells."""
    draw, ops = random.Random(0), sorted({id.partition("/")[0] for id in ids})
    changes = list(Change.objects.order_by("pk").values_list("pk", flat=True))
    basis = scanner_for(repository).basis
    insert(
        Assessment,
        ["change_id", "shared", "unresolved", "problem", "basis"],
        ((pk, False, "[]", "", basis) for pk in changes),
    )
    touched = {pk: draw.choice(ops) if pk % 3 == 0 else f"generated_{draw.randrange(900)}" for pk in changes}
    insert(
        TouchedOp,
        ["assessment_id", "op", "checked_by"],
        ((pk, op, f'["{op}"]') for pk, op in touched.items()),
    )
    columns = [str(field.column) for field in CellMove._meta.concrete_fields[1:]]
    insert(
        CellMove,
        columns,
        (
            (pk, pk % 4 > 0, op, op, "GPU", dtype, False, "cuda rocm", "benchmark-data.cu", 1, False)
            for pk, op in touched.items()
            for dtype in ("float32", "float16", "bfloat16")
            if pk % 5 == 0
        ),
    )


def _make_busy(
    repository: Repository, writers: list[_Writer], placements: list[Placement], ids: list[str]
) -> None:
    """Runners with a long queue, open pull requests and mutes. There are as many of these at any size."""
    now = timezone.now()
    for writer in writers:
        offer, backend = writer.profile.model_dump(mode="json"), writer.setup.backend
        runner = Runner.objects.create(
            name=f"benchmark-data-{backend}", backend=backend, offer=offer, seen_at=now + timedelta(days=1)
        )
        runner.issue_token()
        runs = _saved([writer.run(each) for each in placements[-QUEUED // len(writers) :]])
        _saved(
            [
                Attempt(
                    run=run,
                    priority=10,
                    reason=LABEL,
                    **{"state": "running", "runner": runner, "started_at": now} if at < 4 else {},
                )
                for at, run in enumerate(runs)
            ]
        )
    for each in placements[-OPEN_PULLS:]:
        pull = PullRequest.objects.filter(pk=each.change.pull_request_id or 0)
        pull.update(
            state="open", current=each.change, updated_at=now, head_sha="0" * 40, author="benchmark-data"
        )
    _saved(
        [
            Mute(
                repository=repository,
                pattern=id,
                reason=LABEL,
                muted_by="benchmark-data",
                expires_at=now + timedelta(days=3 * at + 1),
            )
            for at, id in enumerate(ids[::100])
        ]
    )
