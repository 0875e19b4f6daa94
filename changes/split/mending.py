"""Rearranging a plan, from its first part on, until every step passes.

The whole change passes, so some of the later units always mend a step. The search is for few of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from changes.split.clues import Clues, complaint, same_failure
from changes.split.plans import ABSENT, Plan, PlannedPart, Unit
from changes.split.stack import Limits
from changes.split.trials import Answer, Trials, Units

_GREED = 2 / 3
"""The share of the spare checks that one failing step may take, while others could fail after it."""


class Mender:
    def __init__(self, plan: Plan, trials: Trials, clues: Clues, limits: Limits) -> None:
        self._plan, self._trials, self._clues, self._limits = plan, trials, clues, limits
        self._pending = list(plan.parts)
        self._passed: list[PlannedPart] = []
        self._done: Units = frozenset()
        self._put_off: set[str] = set()
        self._kept = 0
        """Checks that the search leaves alone."""

    def mend(self) -> tuple[Plan, tuple[bool, ...]]:
        """The plan, and which parts are proven: all, unless there are fewer checks than parts."""
        while self._pending and (self._trials.left or len(self._pending) == 1):
            units = frozenset(self._pending[0].units)
            name = f"part {len(self._passed) + 1} of {len(self._passed) + len(self._pending)}"
            self._trials.purpose, self._kept = name, 0
            if (answer := self._ask(units)).passed:
                self._accept(units)
                continue
            self._trials.purpose = f"what {name} needs"
            later = len(self._pending) - 2  # the last step is the whole change
            spare = max(0, self._trials.left - later)
            self._kept = later + (int(spare * (1 - _GREED)) if later else 0)
            if spare:
                self._mend_first(answer)
            else:
                self._pending[:2] = [
                    replace(self._gathered(_all(self._pending[:2])), excuse=self._excuse(answer))
                ]
        proven = [True] * len(self._passed) + [part is self._pending[-1] for part in self._pending]
        return self._plan.with_parts([*self._passed, *self._pending]), tuple(proven)

    def _mend_first(self, failure: Answer) -> None:
        part, *later = self._pending
        own = frozenset(part.units)
        needed = self._needed(own, _all(later))
        donors = [other for other in later if not needed.isdisjoint(other.units)]
        if part.key not in self._put_off and self._ask(_all(donors)).passed:
            self._put_off.add(part.key)
            self._pending = [*donors, part, *(other for other in later if other not in donors)]
            return

        swallows = any(needed.issuperset(other.units) for other in donors)
        if self._fits(own | needed) and not swallows:
            self._accept(own | needed)
            return
        # What must change together goes first, and leaves the rest of this part as a part.
        tied = self._needed(needed, own)
        if (swallows and tied == own) or sum(
            unit.added for unit in needed | tied
        ) >= self._limits.added_lines:
            needed = self._shrunk(own, needed, self._strands(needed))
            # Fewer hunks of the others may no longer pass with just those files.
            tied = tied if self._ask(needed | tied).passed else own
            tied = self._shrunk(needed, tied, self._strands(tied))
        self._accept_in_knots(needed | tied, failure)
        self._accept(own - tied)

    def _accept_in_knots(self, units: Units, failure: Answer) -> None:
        """They pass together. Where they are over the limit, they may yet be several knots."""
        while units:
            knots: Units = frozenset()
            while not self._fits(units) and knots != units:
                seed = knots | self._files(units - knots)[0]
                more = seed | self._needed(seed, units - seed)
                if knots and not self._fits(more):
                    break
                knots = more
            self._accept(knots or units, self._excuse(failure))
            units -= knots or units

    def _needed(self, taken: Units, pool: Units) -> Units:
        """Few files of `pool` with which `taken` passes, as it does with all of it."""
        guessed: Units = frozenset()
        cleared: Units = frozenset()
        answer, width = self._ask(taken), 1
        while not answer.passed and self._has_checks:
            suspects = self._clues.suspects(answer.output, self._files(pool - guessed - cleared))[:width]
            if not suspects:
                break
            more = guessed.union(*suspects)
            following = self._ask(taken | more)
            if following.passed or not same_failure(answer.output, following.output):
                guessed, cleared, answer, width = more, frozenset(), following, 1
            else:
                cleared, width = cleared.union(*suspects), 2 * width
        if answer.passed:
            for file in self._files(guessed)[::-1]:
                guessed = self._shrunk(taken, guessed, [file])
            return guessed
        pool = self._shrunk(taken, pool, [pool & frozenset(part.units) for part in self._pending])
        pool = self._shrunk(taken, pool, self._files(pool))
        # Files that need only each other cannot be dropped one by one.
        return next((file for file in self._files(pool) if self._ask(taken | file).passed), pool)

    def _shrunk(self, taken: Units, pool: Units, groups: Sequence[Units]) -> Units:
        """`pool`, less the groups that `taken` passes without. By halves, and the later first."""
        groups = [group for group in groups if group]
        if not groups or self._ask(taken | pool.difference(*groups)).passed:
            return pool.difference(*groups)
        if (half := len(groups) // 2) and self._has_checks:
            return self._shrunk(taken, self._shrunk(taken, pool, groups[half:]), groups[:half])
        return pool

    @property
    def _has_checks(self) -> bool:
        return self._trials.left > self._kept

    def _ask(self, units: Units) -> Answer:
        if not self._can_lead(units):
            return Answer(passed=False)
        return self._trials.ask(self._done | units, self._kept)

    def _can_lead(self, units: Units) -> bool:
        """Whether git can apply them before the rest."""
        rest = [unit.stage for unit in _all(self._pending) - units]
        latest = max((unit.stage for unit in units), default=None)
        return not rest or latest is None or (latest != ABSENT and latest <= min(rest))

    def _accept(self, units: Units, excuse: str = "") -> None:
        if units:
            part = self._gathered(units)
            self._passed.append(replace(part, excuse=excuse) if excuse and not part.reason else part)
            self._done |= units
            self._pending = [rest for part in self._pending if (rest := part.without(units)).units]

    def _gathered(self, units: Units) -> PlannedPart:
        """A title that a person gave stays with what is left of its part."""
        shares = [
            replace(part.only(units), named=part.named and (units.issuperset(part.units)))
            for part in self._pending
            if not units.isdisjoint(part.units)
        ]
        shares.sort(
            key=lambda share: (not share.named, -sum(unit.added + unit.deleted for unit in share.units))
        )
        return reduce(PlannedPart.plus, shares)

    def _excuse(self, failure: Answer) -> str:
        if not self._has_checks:
            return "Parts were joined to pass the check, and no checks were left to cut them again."
        said = complaint(failure.output)
        return f"The check fails unless these edits are made together{': ' if said else '.'}{said}"

    def _fits(self, units: Units) -> bool:
        return self._limits.admit(len({unit.path for unit in units}), sum(unit.added for unit in units))

    def _shares(self, units: Units) -> list[list[Unit]]:
        """What each part holds of each file, in the order of the stack."""
        shares = defaultdict(list)
        for index, part in enumerate(self._pending):
            for unit in filter(units.__contains__, part.units):
                shares[index, unit.path].append(unit)
        return list(shares.values())

    def _files(self, units: Units) -> list[Units]:
        return list(map(frozenset, self._shares(units)))

    def _strands(self, units: Units) -> list[Units]:
        return [strand for share in self._shares(units) for strand in self._clues.strands(share)]


def _all(parts: Iterable[PlannedPart]) -> Units:
    return frozenset(unit for part in parts for unit in part.units)
