"""Storing what a runner reports."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from dashboard.models import Attempt, OpSummary, Run, Runner
from dashboard.queue import attempts, files, leases, reuse
from dashboard.queue.locks import lock_run
from dashboard.queue.recorded_calls import store_calls
from dashboard.queue.secrecy import redacted
from opcheck.core import report_json
from opcheck.core.errors import BadInput
from opcheck.core.report import Report, Status
from opcheck.core.verdict import Verdict
from runner import disk
from runner.protocol import UNREADABLE, Ending, Outcome, Recorded
from runner.redaction import redact

logger = logging.getLogger(__name__)


def accept(runner: Runner, lease: UUID, outcome: Outcome) -> None:
    """Raises StaleLease. A runner that never heard the answer may send the same outcome again."""
    run_id = runner.attempts.filter(lease=lease).values_list("run", flat=True).first()
    if run_id is None:
        raise leases.StaleLease
    if outcome.ending is not Ending.LOST and disk.had_no_room(outcome):  # an older runner does not look
        outcome = disk.handed_back(outcome)
    elif outcome.ending is Ending.BROKEN and UNREADABLE in outcome.problem:
        run = Run.objects.get(pk=run_id)
        # A rerun fails at once: someone is watching it, and the earlier result stands.
        if run.result_id is None and files.may_come_back(run):
            outcome = outcome.model_copy(update={"ending": Ending.NOT_YET})
    report = None
    if outcome.ending is Ending.DONE and outcome.report:
        try:
            report = report_json.loads(outcome.report)
        except BadInput as error:
            outcome = Outcome(
                ending=Ending.BROKEN, problem=f"Unreadable report: {error}"[:2000], log=outcome.log
            )
    with transaction.atomic():
        lock_run(run_id)
        if runner.attempts.filter(lease=lease, state=outcome.ending).exclude(packed_log=b"").exists():
            return
        attempt = leases.held(runner, lease)
        ending, problem = outcome.ending, redact(_storable(outcome.problem), attempt.run.setup.recipe.secrets)
        if ending is Ending.NOT_YET:
            if attempt.run.checks.filter(verdict=Verdict.PENDING, deadline__gt=timezone.now()).exists():
                leases.postpone(attempt, attempt.run.commit.repository.config.retry_seconds, problem)
                return
            ending = Ending.BROKEN
            problem = problem if attempt.run.records else f"The results missed their deadline. {problem}"
        if ending is Ending.DONE:
            recorded = outcome.recorded or Recorded()
            try:
                store_calls(attempt, recorded.model_copy(update={"problem": _storable(recorded.problem)}))
            except BadInput as error:
                ending, problem = Ending.BROKEN, _storable(f"Unreadable recording: {error}")[:2000]
        if not attempts.end(attempt, Attempt.State(ending), problem):
            raise leases.StaleLease
        attempt.measured = [asdict(replace(each, id=_storable(each.id))) for each in outcome.timings]
        store(attempt, report, _storable(outcome.log), digests=outcome.digests)
    about = {"runner": runner, "run": run_id, "ending": ending, "seconds": attempt.seconds}
    logger.info("Run %d ended on %s: %s", run_id, runner, ending, extra=about)


def _storable(text: str) -> str:
    """JSON can spell a NUL and half a surrogate pair, and PostgreSQL can store neither."""
    return text.encode(errors="replace").decode().replace("\0", "")


def known_result(attempt: Attempt, wheel: str) -> Report | None:
    """Note which wheel the run has, and find its twin on that wheel. Reruns and repeats are never spared."""
    run = attempt.run
    run.wheel = wheel
    run.save(update_fields=["wheel"])
    if not reuse.may_be_spared(run):
        return None
    same = ("wheel", "setup_id", "platform", "tier", "keyword", "only_ops", "case_ids", "confirming")
    alike = {key: getattr(run, key) for key in same}
    twin = Run.objects.filter(**alike, result__state=Attempt.State.DONE).last()
    return twin.result.report if twin and twin.result else None


def store(
    attempt: Attempt, report: Report | None, log: str, as_text: str = "", digests: Mapping[str, str] = {}
) -> None:
    """Keep an ended attempt's report and log, and make it the run's result if it concluded.

    With its ops' `digests`, the report can serve other runs. `as_text` is not used.
    """
    run, secrets = attempt.run, attempt.run.setup.recipe.secrets
    lock_run(run.pk)
    report = report and redacted(report, secrets)
    if report and attempt.case_ids and run.result and run.result.report and not report.import_error:
        report = _laid_over(run.result.report, report)
        # The wheel may have been replaced since the other cases were run.
        digests = digests if run.basis == reuse.basis_of(run) else {}
    attempt.pack(report, redact(log, secrets))
    attempt.save(update_fields=["measured", *Attempt.PACKED])
    if attempt.state in (Attempt.State.DONE, Attempt.State.FAILED):
        run.result = attempt
        run.basis = reuse.basis_of(run) if digests and reuse.holds_whole_ops(run) else ""
        run.save(update_fields=["result", "basis"])
        _summarise(run, report or Report(), digests)


def _laid_over(whole: Report, redone: Report) -> Report:
    fresh = {case.id: case for case in redone.cases}
    return replace(whole, cases=tuple(fresh.get(case.id, case) for case in whole.cases))


def _summarise(run: Run, report: Report, digests: Mapping[str, str]) -> None:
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
            digest=digests.get(op, ""),
            inherited=op in report.inherited,
        )
        for op, counts in statuses.items()
    )
