"""Draws cases for some time, and keeps one small failing case for each cause."""

import heapq
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple, TextIO

from opcheck.core.case import Case
from opcheck.core.errors import Stopped
from opcheck.core.expectation import Finding
from opcheck.core.op import Op
from opcheck.core.report import Report, Status
from opcheck.core.selection import DRAWN, Selection, Tier
from opcheck.fuzz.causes import Failure, is_plainer
from opcheck.fuzz.drawn import Drawn, is_light
from opcheck.fuzz.draws import draws, simpler
from opcheck.running.framework import ImportFailed
from opcheck.running.launch import Launch
from opcheck.running.repro.shrink import descend, symptom
from opcheck.running.session import Session, empty_report, open_session, run_suite
from opcheck.suite import ops_named, select

MOST_NEW_FINDS = 3
"""Of one op. The other ops then get its time."""
MOST_PEERS = 100
"""Cases of the suite that are run to see whether a find is news."""
CONFIRMATIONS = 2


def fuzz(
    launch: Launch,
    seconds: float,
    *,
    ops: Sequence[str] = (),
    seed: int = 0,
    known: Sequence[str] = (),
    log: TextIO | None = None,
    on_case: Callable[[Op], None] | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """The report holds the finds alone, each made again from its id and seen to fail in a new process.

    `known` are the ids of earlier finds, which count as cases of the suite.
    """
    started, wanted = time.monotonic(), ops_named(ops, launch.ops_file)
    report = empty_report(launch, Selection(Tier.FULL, DRAWN, ops=tuple(ops)))
    try:
        with open_session(launch, report.selection, log, stop) as session:
            version, path, inherited, lacks = session.loaded
            report = replace(report, framework_version=version, framework_path=path)
            left_out = lacks.union(() if ops else inherited)
            hunts = [
                Hunt(session, op, seed, known, launch.ops_file) for op in wanted if op.name not in left_out
            ]
            Random(seed).shuffle(hunts)  # there may not be time for all
            _share(hunts, seconds, on_case, stop or threading.Event())
    except ImportFailed as failure:
        return replace(report, import_error=str(failure))
    finds = {find.id: find.same_as for hunt in hunts for find in hunt.finds}
    if finds:
        again = run_suite(launch, Selection(ids=tuple(finds), repeats=CONFIRMATIONS), log=log, stop=stop)
        confirmed = (case for case in again.cases if all(each.fails for each in case.outcomes))
        cases = tuple(replace(case, same_as=finds[case.id]) for case in confirmed)
        report = replace(report, cases=cases, import_error=again.import_error)
    drawn = sum(hunt.judged for hunt in hunts)
    return replace(report, drawn=drawn, seconds=round(time.monotonic() - started, 3))


def _share(
    hunts: Sequence["Hunt"], seconds: float, on_case: Callable[[Op], None] | None, stop: threading.Event
) -> None:
    """The op that has had the least time goes next."""
    deadline, queue = time.monotonic() + seconds, [(0.0, place) for place in range(len(hunts))]
    while queue and (started := time.monotonic()) < deadline:
        if stop.is_set():
            raise Stopped
        spent, place = heapq.heappop(queue)
        hunt = hunts[place]
        hunt.step()
        if on_case:
            on_case(hunt.op)
        if sum(not find.same_as for find in hunt.finds) < MOST_NEW_FINDS:
            heapq.heappush(queue, (spent + time.monotonic() - started, place))


class Find(NamedTuple):
    id: str
    failure: Failure
    same_as: str


class Hunt:
    """The search in one op."""

    def __init__(
        self, session: Session, op: Op, seed: int, known: Sequence[str], ops_file: Path | None
    ) -> None:
        self.session, self.op, self.known, self.ops_file = session, op, tuple(known), ops_file
        self.draws = draws(op, seed)
        self.judged = 0
        self.finds: list[Find] = []
        self._failures: list[Failure] = []
        self._of_peers: dict[str, Finding] = {}

    def step(self) -> None:
        if (case := next(self.draws)) is None:
            return
        finding = self._examine(case)
        self.judged += finding.status not in (Status.UNSUPPORTED, Status.SKIPPED)
        if not finding.status.fails or self._is_explained(Failure(case.setup, symptom(finding))):
            return
        small, _ = descend(case, finding, self._examine, lambda each, _: simpler(each))
        failure = Failure(small.setup, symptom(finding))
        if not self._is_explained(failure):
            others = [each for each in self.finds if not failure.explains(each.failure, self.op)]
            self.finds = [*others, Find(small.id, failure, self._peer_failing_like(failure))]
        self._failures += [failure, replace(failure, setup=replace(small.setup, shape=case.setup.shape))]

    def _examine(self, case: Case) -> Finding:
        return self.session.examine(case)[0]

    def _is_explained(self, failure: Failure) -> bool:
        return any(each.explains(failure, self.op) for each in self._failures)

    def _peer_failing_like(self, failure: Failure) -> str:
        setup = failure.setup
        alike = (
            each
            for each in self._peers
            if each.setup.dtype is setup.dtype and is_plainer(self.op, each.setup, setup)
        )
        for peer in islice(alike, MOST_PEERS):
            if peer.id not in self._of_peers:
                self._of_peers[peer.id] = self._examine(peer)
            if symptom(self._of_peers[peer.id]) == failure.symptom:
                return peer.id
        return ""

    @cached_property
    def _peers(self) -> list[Case]:
        """Earlier finds first, and then the suite's cases of one kind, before those of two."""
        selection = Selection(Tier.FULL, ops=(self.op.name,), finds=self.known)
        cases = select(selection, self.ops_file)
        light = (case for case in cases if is_light(self.op, case.setup))
        return sorted(light, key=lambda case: (not isinstance(case, Drawn), case.name.count("+")))
