"""Proving a stack: every step of it passes a check.

Nothing is remembered between calls, and the same answers lead to the same questions. So a check that has no
answer yet may raise, and the proof is started over once it has one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from changes.split.clues import Clues
from changes.split.mending import Mender
from changes.split.plans import Plan
from changes.split.splitting import Splitter
from changes.split.trials import Check, Trials

MOST_CHECKS = 200
FEWEST_CHECKS = 2
"""The base and the whole change."""


@dataclass(frozen=True)
class Proof:
    plan: Plan
    """Mended, unless there is an obstacle."""
    proven: tuple[bool, ...]
    """For each part, whether the tree after it is known to pass."""
    checks: int
    obstacle: str = ""
    """Why nothing is proven."""
    output: str = ""
    """Of the check that is the obstacle."""


def prove(
    splitter: Splitter,
    plan: Plan,
    check: Check,
    most_checks: int = MOST_CHECKS,
    tell: Callable[[str], None] = lambda doing: None,
) -> Proof:
    """Asks `check` about each tree at most once. `tell` is told beforehand what each question is for."""
    trials = Trials(splitter.step, check, max(most_checks, FEWEST_CHECKS), tell)
    for subject, units in (("base", frozenset()), ("whole change", frozenset(plan.units))):
        trials.purpose = f"the {subject}"
        if not (answer := trials.ask(units)).passed:
            obstacle = f"The {subject} fails the check, so nothing is proven."
            return Proof(plan, (False,) * len(plan.parts), trials.made, obstacle, answer.output)
    mended, proven = Mender(plan, trials, Clues(splitter.files), splitter.limits).mend()
    return Proof(mended, proven, trials.made)
