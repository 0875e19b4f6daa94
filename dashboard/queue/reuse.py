"""Results that a run need not make again: those of the same op, on the same code, in the same place."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from dashboard.models import Attempt, OpSummary, Run
from opcheck.core.report import Report
from opcheck.core.trace import joined
from runner.protocol import without_suite


def basis_of(run: Run) -> str:
    """A digest of all that decides an op's results and is not in that op's own digest."""
    recipe = run.setup.recipe
    code = run.wheel if recipe.wheel else run.commit.tree
    settings = recipe.model_dump_json(
        exclude_defaults=True, exclude={"adapter", "ops_file", "finds", "calls"}
    )
    identity = [run.setup.repository_id, settings, without_suite(run.platform), code, run.tier]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest() if code else ""


def holds_whole_ops(run: Run) -> bool:
    return not (run.keyword or run.case_ids or run.confirming or run.against_id)


def may_be_spared(run: Run) -> bool:
    """Reruns and confirming repeats doubt earlier results, and a run that traces adds to them."""
    return not (
        run.traces_id or run.confirming or run.result_id or run.checks.filter(rerunning=True).exists()
    )


def known_cases(run: Run, digests: Mapping[str, str]) -> Report | None:
    """The latest results of the run's cases, for the ops that had these digests when they were run."""
    if not (may_be_spared(run) and (basis := basis_of(run))):
        return None
    stored = OpSummary.objects.filter(run__basis=basis).order_by("run__result")
    latest = {
        op: attempt
        for op, digest, attempt in stored.values_list("op", "digest", "run__result")
        if digests.get(op) == digest and (not run.only_ops or op in run.only_ops)
    }
    by_attempt = defaultdict(set)
    for op, attempt in latest.items():
        by_attempt[attempt].add(op)

    known, ids = Report(), set(run.case_ids)
    for pk, ops in sorted(by_attempt.items()):
        if report := Attempt.objects.defer("packed_log").get(pk=pk).report:
            cases = tuple(
                case
                for case in report.cases
                if case.op in ops and run.keyword in case.id and (not ids or case.id in ids)
            )
            inherited = tuple(op for op in report.inherited if op in ops)
            known = replace(
                report,
                cases=known.cases + cases,
                inherited=known.inherited + inherited,
                trace=joined(known.trace, report.trace),
            )
    return known if known.cases else None
