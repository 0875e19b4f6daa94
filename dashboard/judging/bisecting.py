"""Finding the change since which a case fails: back in growing steps until it works, then by halves.

As with a check, nothing is remembered but the runs, and each call takes the steps from the top. The search
only names a suspect. It is blamed by a check of its own, with the repeats that any other blame takes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from dashboard.judging import platforms
from dashboard.judging.backlog import work_through
from dashboard.judging.evaluation import NoAnswer, Waiting
from dashboard.judging.requests import open_check
from dashboard.judging.verdicts import advance as advance_check
from dashboard.judging.verdicts import withdraw
from dashboard.models import Attempt, Change, Check, Commit, Placement, Run
from dashboard.models.bisections import Bisection
from dashboard.queue import attempts
from dashboard.queue.locks import lock_repository
from opcheck.core.errors import BadInput
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.core.verdict import Move, Verdict

MOST_PROBES = 64
"""Commits that one bisection tries. 32 cross Paddle's history; the rest are for those that cannot run."""


@transaction.atomic
def bisect(check: Check, case_id: str, asked_by: str) -> Bisection:
    """For a change that is not merged, the search starts at its baseline."""
    if check.setup.uploaded:
        raise BadInput("This variant's reports are uploaded, so Opwatch cannot run older commits.")
    if not ((status := _status(check.head, case_id)) and status.fails):
        raise BadInput(f"{case_id} does not fail at {check.change}.")
    change = check.change
    lock_repository(change.repository_id)
    placed = Placement.objects.filter(branch__repository=change.repository_id).order_by("branch")
    start = placed.filter(change=change).first() or placed.filter(change__head__sha=change.base).first()
    if start is None:
        raise BadInput(f"Neither {change} nor its baseline is on a watched branch.")
    bisection, _ = Bisection.objects.update_or_create(
        start=start.change,
        variant=check.variant,
        case_id=case_id,
        defaults={
            "branch": start.branch,
            "tier": check.tier,
            "setup": check.setup,
            "platform": check.platform,
            "asked_by": asked_by,
            "asked_at": timezone.now(),
            "cancelled_by": "",
            "state": Bisection.State.SEARCHING,
            "confirmation": None,
        },
    )
    advance(bisection.pk)
    bisection.refresh_from_db()
    return bisection


@transaction.atomic
def cancel(bisection: Bisection, asked_by: str) -> bool:
    lock_repository(bisection.branch.repository_id)
    searching = Bisection.objects.filter(pk=bisection.pk, state=Bisection.State.SEARCHING)
    cancelled = bool(searching.update(cancelled_by=asked_by))
    advance(bisection.pk)
    return cancelled


def advance_all() -> None:
    searching = Bisection.objects.filter(state=Bisection.State.SEARCHING)
    work_through(searching.values_list("pk", flat=True), advance)


@transaction.atomic
def advance(bisection_id: int) -> None:
    """Safe to call at any time, and twice."""
    searching = Bisection.objects.filter(pk=bisection_id, state=Bisection.State.SEARCHING)
    for repository_id in searching.values_list("branch__repository", flat=True):
        lock_repository(repository_id)
    if (bisection := searching.first()) is None:
        return
    awaited = set(bisection.runs.all())
    search = Search(bisection)
    try:
        bisection.reason = search.finding()
        bisection.state = Bisection.State.FOUND
    except Waiting as progress:
        bisection.reason = str(progress)
    except NoAnswer as reason:
        bisection.state, bisection.reason = Bisection.State.INCONCLUSIVE, str(reason)
    bisection.save(update_fields=["state", "reason", "platform", "confirmation"])
    bisection.runs.set(search.runs)
    withdraw(awaited - set(search.runs), bisection.cancelled_by)


def first_failing(start: int, fails: Callable[[int], bool | None]) -> int | None:
    """The first of the positions up to `start` that fail in a row; None if none before them is seen to work.

    `fails` gives None where it cannot tell. Such positions just before the answer may be the true one.
    """
    bad, step = start, 1
    while (verdict := fails(good := max(0, start - step))) is not False:
        if good == 0:
            return None
        if verdict:
            bad = good
        step *= 2
    return narrow(good, bad, fails)[1]


def narrow(good: int, bad: int, fails: Callable[[int], bool | None]) -> tuple[int, int]:
    """By halves, a position that works and a later one that fails, with none between that can tell."""
    unknown: set[int] = set()
    while untried := [position for position in range(good + 1, bad) if position not in unknown]:
        middle = untried[len(untried) // 2]
        if (verdict := fails(middle)) is None:
            unknown.add(middle)
        elif verdict:
            bad = middle
        else:
            good = middle
    return good, bad


@dataclass
class Search:
    bisection: Bisection
    runs: list[Run] = field(default_factory=list)

    def finding(self) -> str:
        bisection = self.bisection
        if bisection.cancelled_by:
            raise NoAnswer(f"Cancelled by {bisection.cancelled_by}.")
        if bisection.confirmation:
            self.runs = list(bisection.runs.all())
        else:
            bisection.confirmation = self._check(self._suspect())
        check = bisection.confirmation
        check.refresh_from_db()
        if check.verdict == Verdict.PENDING:
            raise Waiting(f"Confirming that {check.change} broke it.")
        move = check.moves.filter(case_id=bisection.case_id).first()
        if move is None or move.move not in (Move.REGRESSED, Move.MUTED):
            why = (
                f"the case is {move.move} there." if move else check.reason or "the case did not move there."
            )
            raise NoAnswer(f"The search led to {check.change}, which is not blamed: {why}")
        if sharing := check.passed_over.count():
            return f"It fails since {check.change}, or one of the {sharing} before it that could not run."
        return f"It fails since {check.change}."

    def _suspect(self) -> Change:
        bisection = self.bisection
        slots = platforms.serving(bisection.setup, bisection.tier)
        if slots and bisection.platform not in slots:
            bisection.platform = min(slots)
        start = bisection.branch.placements.filter(change=bisection.start).first()
        if start is None:
            raise NoAnswer(f"{bisection.start} is no longer on {bisection.branch}.")
        if not self._fails(start.position):
            raise NoAnswer(f"The case was not seen to fail at {bisection.start}.")
        if (position := first_failing(start.position, self._fails)) is None:
            raise NoAnswer("The case fails at every commit tried that could run, back to the first.")
        return self._at(position)

    def _at(self, position: int) -> Change:
        return self.bisection.branch.placements.select_related("change__head").get(position=position).change

    def _fails(self, position: int) -> bool | None:
        change = self._at(position)
        run = self._run(change.head)
        if len(self.runs) > MOST_PROBES:
            self.runs.pop()
            raise NoAnswer(f"Too few of the {MOST_PROBES} commits tried could run.")
        if run.result is None:
            ended = run.attempts.filter(ended_at__gte=self.bisection.asked_at)
            if not ended.exclude(state=Attempt.State.WITHDRAWN).exists():
                reason = f"Bisecting {self.bisection.case_id}"
                attempts.enqueue(run, reason, Attempt.Priority.ASKED, self.bisection.asked_by)
            if run.attempts.active().exists():
                raise Waiting(f"Trying {change}, after {len(self.runs) - 1} others.")
        status = _status(run.result, self.bisection.case_id)
        return None if status in (None, Status.SKIPPED) else status.fails

    def _run(self, commit: Commit) -> Run:
        """One of the whole tier, if there is a result that has the case."""
        bisection = self.bisection
        setup, platform = bisection.setup, bisection.platform
        whole = commit.runs.filter(
            setup=setup, platform=platform, tier=bisection.tier, keyword="", case_ids=[], confirming=False
        )
        run = next((each for each in whole if _status(each.result, bisection.case_id)), None)
        run = run or attempts.find_run(setup, platform, commit, bisection.selection)
        if run not in self.runs:
            self.runs.append(run)
        return run

    def _check(self, suspect: Change) -> Check:
        bisection = self.bisection
        checks = suspect.checks.filter(variant=bisection.variant)
        if judged := checks.filter(moves__case_id=bisection.case_id, moves__move=Move.REGRESSED).first():
            return judged
        wanted = Selection(bisection.selection.tier, bisection.case_id)
        question = {"variant": bisection.variant, "tier": wanted.tier, "keyword": wanted.keyword, "scope": ""}
        check = checks.filter(**question).first() or Check(change=suspect, **question)
        check.setup, check.platform = bisection.setup, bisection.platform
        open_check(check, bisection.asked_by, refresh_settings=False)
        advance_check(check.pk)
        return check


def _status(attempt: Attempt | None, case_id: str) -> Status | None:
    cases = attempt.report.cases if attempt and attempt.report else ()
    return next((case.status for case in cases if case.id == case_id), None)
