"""Running a deeper tier's failing cases again at each later change, until they pass.

Otherwise only the next night would show that they were mended. A recheck is one run at the head. It blames
nobody, and no verdict waits for it.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from dashboard.judging import platforms, tiers
from dashboard.models import Attempt, Check, Run
from dashboard.queue import attempts
from opcheck.core.selection import Selection, Tier

MOST_CASES = 1000
"""Of one tier at one change. The others take their turn at the next."""


@dataclass(frozen=True)
class KnownFailure:
    id: str
    last_run: int
    """A position on the branch."""
    got_worse: bool
    """On this branch. The others have not been seen to work."""


def choose_cases(
    failures: Iterable[KnownFailure], position: int, ops: Collection[str], asked: Collection[str]
) -> list[str]:
    """Those to run at `position`, where `ops` can run and `asked` have been asked for already."""
    due = [
        each
        for each in failures
        if each.last_run < position and each.id not in asked and each.id.partition("/")[0] in ops
    ]
    due.sort(key=lambda each: (not each.got_worse, each.last_run, each.id))
    return sorted(each.id for each in due[: max(0, MOST_CASES - len(asked))])


def can_recheck(quick: Check, tier: Tier) -> bool:
    """A tier that runs whole on every change needs none. A recheck stays on the quick check's platform."""
    repository = quick.change.repository
    return (
        not quick.setup.uploaded
        and quick.variant in repository.recipes
        and tier not in tiers.routine(repository, quick.variant)
        and quick.platform in platforms.serving(quick.setup, tier)
    )


def queue_recheck(quick: Check, tier: Tier, ids: Iterable[str]) -> Run:
    """The caller holds the repository's lock."""
    run = attempts.find_run(quick.setup, quick.platform, quick.change.head, Selection(tier, ids=tuple(ids)))
    if run.result_id is None:
        attempts.enqueue(run, f"Cases known to fail, at {quick.change}", Attempt.Priority.ROUTINE)
    return run
