"""Running out of memory under `memory_gb` is held against a change only if its baseline stays under that cap.

The cap is part of a run's setup, so both sides always have the same.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dashboard.models import Attempt, Change, Check, Run
from opcheck.core.report import Report
from opcheck.core.verdict import Comparison, Move, Verdict

BLAMED = "It runs out of memory under the cap of {} (memory_gb), and its baseline stays under the same cap."
NOT_BLAMED = "Running out of memory is not blamed on it: its baseline passes the cap of {} (memory_gb) too."
# The words of Python, NumPy, C and C++, PyTorch, Paddle and XLA, and of the sandbox as it ends a run.
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|bad_alloc|(unable to|cannot|can't|failed to) allocate|(out of|not enough) memory"
    r"|resource_?exhausted|used more than \d+ MiB of memory",
    re.IGNORECASE,
)
_ON_A_DEVICE = re.compile(r"\b(CUDA|GPU|HIP|XPU)\b")
"""The cap is on the host's memory alone."""


@dataclass(frozen=True)
class Remark:
    """What a check's reason says of the cap, for the bot to say in its own language."""

    cap: str = ""
    blamed: bool = False
    rest: str = ""


def settle(
    comparison: Comparison,
    check: Check,
    head: Attempt | None,
    runs: Iterable[Run],
    passed_over: Iterable[Change],
) -> Comparison:
    """Where the baseline runs out too, it is chance in which case a process that has grown meets the cap."""
    if comparison.verdict is not Verdict.REGRESSION or check.setup.uploaded:
        return comparison
    regressed = (case for case in comparison.cases if case.move is Move.REGRESSED)
    ids = {case.id for case in regressed if _is_out_of_memory(case.after.message)}
    cap = check.setup.recipe.memory_limit
    if not (cap and (ids or (comparison.broke_import and head and _passes_the_cap(head)))):
        return comparison
    before = check.change.repository.commits.filter(
        sha__in=[each.base for each in (check.change, *passed_over)]
    )
    trees = set(before.values_list("tree", flat=True))
    baselines = (run.result for run in runs if run.result and run.commit.tree in trees)
    if not any(map(_passes_the_cap, baselines)):
        return replace(comparison, remark=BLAMED.format(_in_words(cap)))
    remark = NOT_BLAMED.format(_in_words(cap))
    if comparison.broke_import:
        return Comparison(obstacle="The framework does not import.", remark=remark)
    cases = (replace(case, move=Move.NOT_CHECKED) if case.id in ids else case for case in comparison.cases)
    return replace(comparison, cases=tuple(cases), remark=remark)


def remark_in(check: Check) -> Remark:
    if limit := check.setup.recipe.memory_limit:
        for form in (BLAMED, NOT_BLAMED):
            if (sentence := form.format(_in_words(limit))) in check.reason:
                return Remark(_in_words(limit), form is BLAMED, check.reason.replace(sentence, "").strip())
    return Remark(rest=check.reason)


def _passes_the_cap(attempt: Attempt) -> bool:
    report = attempt.report or Report()
    messages = (case.message for case in report.cases if not case.status.works)
    return any(map(_is_out_of_memory, {attempt.problem, report.import_error, *messages}))


def _is_out_of_memory(words: str) -> bool:
    return bool(_OUT_OF_MEMORY.search(words)) and not _ON_A_DEVICE.search(words)


def _in_words(cap: int) -> str:
    return f"{cap / 2**30:g} GiB"
