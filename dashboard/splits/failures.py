"""Telling a change's own fault from a step that is broken halfway, and that a later part mends."""

import re

from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.verdict import MovedCase, got_worse

BASIC = "/basic"
"""The end of a basic case's id."""
_INCIDENTAL = re.compile(r"[^\s/]*/\S*|0x\w+|\d+")
"""Paths, addresses and line numbers differ from run to run."""


def last_line(traceback: str) -> str:
    return traceback.strip().rpartition("\n")[2][:300]


def same_error(one: str, other: str) -> bool:
    return _INCIDENTAL.sub("", last_line(one)) == _INCIDENTAL.sub("", last_line(other))


def fails_alike(seen: CaseResult, at_head: CaseResult) -> bool:
    compares_words = seen.status is Status.ERROR and at_head.message
    return seen.status is at_head.status and (not compares_words or same_error(seen.message, at_head.message))


def controls(ops: set[str], base: Report, head: Report) -> dict[str, CaseResult]:
    """For each op a case that works at both ends: if possible a basic one, and then one of its own."""
    working = {case.id for case in head.cases if case.status.works}
    steady = [case for case in base.cases if case.status.works and case.id in working]
    steady = [case for case in steady if case.id.endswith(BASIC)] or steady
    own = {case.op: case for case in reversed(steady)}
    return {op: own.get(op, steady[0]) for op in ops} if steady else {}


def shows_fault(case: MovedCase, control: CaseResult | None, step: Report) -> bool | None:
    """Whether a case that the whole change makes worse is so at a step. None where that cannot tell."""
    results = {each.id: each for each in step.cases}
    seen = results.get(case.id)
    if seen is None or seen.status is Status.SKIPPED:
        return None
    if not got_worse(case.before.status, seen.status):
        return False
    if control and control.id in results and got_worse(Status.IMPRECISE, results[control.id].status):
        return None
    return fails_alike(seen, case.after) or None


def shows_failed_import(error: str, step: Report) -> bool | None:
    if step.import_error:
        return same_error(step.import_error, error) or None
    return False if step.cases else None
