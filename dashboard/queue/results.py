"""Storing what a runner reports."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from dashboard.models import Attempt, OpSummary, Run, Runner
from dashboard.queue import attempts, leases
from opcheck import report_json
from opcheck.errors import BadInput
from opcheck.report import Report, Status
from opcheck.verdict import Verdict
from runner.protocol import Ending, Outcome


def accept(runner: Runner, lease: UUID, outcome: Outcome) -> None:
    """Raises StaleLease. A runner that never heard the answer may send the same outcome again."""
    report = None
    if outcome.ending is Ending.DONE and outcome.report:
        try:
            report = report_json.loads(outcome.report)
        except BadInput as error:
            outcome = Outcome(
                ending=Ending.BROKEN, problem=f"Unreadable report: {error}"[:2000], log=outcome.log
            )
    with transaction.atomic():
        if runner.attempts.filter(lease=lease, state=outcome.ending).exclude(packed_log=b"").exists():
            return
        attempt = leases.held(runner, lease)
        ending, problem = outcome.ending, outcome.problem.replace("\0", "")
        if ending is Ending.NOT_YET:
            if attempt.run.checks.filter(verdict=Verdict.PENDING, deadline__gt=timezone.now()).exists():
                leases.postpone(attempt, attempt.run.commit.repository.config.retry_seconds, problem)
                return
            ending, problem = Ending.BROKEN, f"The results missed their deadline. {problem}"
        if not attempts.end(attempt, Attempt.State(ending), problem):
            raise leases.StaleLease
        attempt.measured = [asdict(timing) for timing in outcome.timings]
        store(attempt, report, outcome.log)


def known_result(attempt: Attempt, wheel: str) -> Report | None:
    """Note which wheel the run has, and find its twin on that wheel. Reruns and repeats are never spared."""
    run = attempt.run
    run.wheel = wheel
    run.save(update_fields=["wheel"])
    if run.confirming or run.result_id:
        return None
    alike = {
        key: getattr(run, key)
        for key in ("wheel", "setup_id", "platform", "tier", "keyword", "only_ops", "confirming")
    }
    twin = Run.objects.filter(**alike, result__state=Attempt.State.DONE).last()
    return twin.result.report if twin and twin.result else None


def store(attempt: Attempt, report: Report | None, log: str) -> None:
    """Keep an ended attempt's report and log, and make it the run's result if it concluded."""
    run = attempt.run
    if report and attempt.case_ids and run.result and run.result.report and not report.import_error:
        report = _laid_over(run.result.report, report)
    attempt.pack(report, log)
    attempt.save(update_fields=["measured", "packed_report", "packed_log"])
    if attempt.state in (Attempt.State.DONE, Attempt.State.FAILED):
        run.result = attempt
        run.save(update_fields=["result"])
        _summarise(run, report or Report())


def _laid_over(whole: Report, redone: Report) -> Report:
    fresh = {case.id: case for case in redone.cases}
    return replace(whole, cases=tuple(fresh.get(case.id, case) for case in whole.cases))


def _summarise(run: Run, report: Report) -> None:
    statuses: dict[str, Counter[Status]] = defaultdict(Counter)
    for case in report.cases:
        statuses[case.op][case.status] += 1
    run.ops.all().delete()
    OpSummary.objects.bulk_create(
        OpSummary(
            run=run,
            op=op,
            passed=counts[Status.PASS],
            imprecise=counts[Status.IMPRECISE],
            failing=sum(count for status, count in counts.items() if status.fails),
            unsupported=counts[Status.UNSUPPORTED],
            skipped=counts[Status.SKIPPED],
        )
        for op, counts in statuses.items()
    )
