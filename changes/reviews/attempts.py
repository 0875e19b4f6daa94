"""Telling a check's earlier attempts from other workflows' jobs of the same name."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from changes.reviews.checks import Reported, Result


@dataclass(frozen=True)
class Attempt:
    """Times are in seconds since 1970. Each start of a workflow is a suite, which does not name it."""

    id: int
    reported: Reported
    suite: int = 0
    ended_at: float | None = None


def latest_attempts(attempts: Iterable[Attempt], made_at: Callable[[int], float | None]) -> list[Reported]:
    """`made_at` tells when a suite was made, if that is known. It is asked only where it decides."""
    in_order = sorted(attempts, key=lambda each: each.id)
    latest = {(each.suite, each.reported.name): each for each in in_order}
    jobs, namesakes = defaultdict(set), defaultdict(list)
    for (suite, name), each in latest.items():
        jobs[suite].add(name)
        namesakes[name].append(each)

    def replaces(later: Attempt, earlier: Attempt) -> bool:
        if later.suite <= earlier.suite or not jobs[earlier.suite] <= jobs[later.suite]:
            return False
        if earlier.reported.result != Result.FAILED:  # a new start of a workflow cancels the one before
            return earlier.reported.result == Result.CANCELLED
        # The workflows of one push start together. One that an edit or a label starts again comes later.
        return earlier.ended_at is not None and (made_at(later.suite) or 0) > earlier.ended_at

    return [
        each.reported
        for each in latest.values()
        if not any(replaces(other, each) for other in namesakes[each.reported.name])
    ]
