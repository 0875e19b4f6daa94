"""Rearranging a plan, from its first part on, until every step passes.

The whole change passes, so some of the later units always mend a step. A knot is a set of units that pass
only together.
"""

from dataclasses import replace
from functools import reduce

from changes.split.clues import Clues, complaint
from changes.split.plans import Plan, PlannedPart
from changes.split.searching import Search, paths_of, units_of
from changes.split.stack import Limits
from changes.split.trials import Answer, Trials, Units

_SAVED_SHARE = 1 / 3
"""Of the spare checks, what a failing step leaves for those that may fail after it."""
_OUT_OF_CHECKS = "Parts were joined to pass the check, and no checks were left to cut them again."


class Mender:
    def __init__(self, plan: Plan, trials: Trials, clues: Clues, limits: Limits) -> None:
        self._plan, self._trials, self._limits = plan, trials, limits
        self._search = Search(trials, clues, frozenset(), plan.parts, kept=0)
        self._passed: list[PlannedPart] = []
        self._put_off: set[str] = set()

    def mend(self) -> tuple[Plan, tuple[bool, ...]]:
        """The plan, and which parts are proven: all, unless there are fewer checks than parts."""
        while (pending := self._search.pending) and (self._trials.left or len(pending) == 1):
            name = f"part {len(self._passed) + 1} of {len(self._passed) + len(pending)}"
            self._trials.purpose, self._search = name, replace(self._search, kept=0)
            if (answer := self._search.ask(units_of(pending[:1]))).passed:
                self._accept(units_of(pending[:1]))
                continue
            later = len(pending) - 2  # the last step is the whole change
            saved = int(max(0, self._trials.left - later) * _SAVED_SHARE) if later else 0
            self._trials.purpose = f"what {name} needs"
            self._search = replace(self._search, kept=later + saved)
            self._mend_first(answer)
        proven = [True] * len(self._passed) + [part is pending[-1] for part in pending]
        return self._plan.with_parts([*self._passed, *pending]), tuple(proven)

    def _mend_first(self, failure: Answer) -> None:
        search = self._search
        part, *later = search.pending
        own = frozenset(part.units)
        needed = search.needed(own, units_of(later))
        donors = [other for other in later if not needed.isdisjoint(other.units)]
        swallows = any(needed.issuperset(other.units) for other in donors)
        if part.key not in self._put_off and search.ask(units_of(donors)).passed:
            self._put_off.add(part.key)
            others = [other for other in later if other not in donors]
            self._search = replace(search, pending=[*donors, part, *others])
        elif self._fits(own | needed) and not swallows:
            self._accept(own | needed)
        elif swallows and donors[1:] and not search.has_checks:  # a search cut short has far too much
            joined = replace(self._gathered(units_of([part, later[0]])), excuse=_OUT_OF_CHECKS)
            self._search = replace(search, pending=[joined, *later[1:]])
        else:
            # What must change together goes first, and the rest of this part stays a part.
            tied = search.needed(needed, own)
            if (swallows and tied == own) or _added(needed | tied) >= self._limits.added_lines:
                needed = search.shrunk(own, needed, search.strands(needed))
                # Fewer hunks of the others may no longer pass with just those files.
                tied = tied if search.ask(needed | tied).passed else own
                tied = search.shrunk(needed, tied, search.strands(tied))
            self._accept_in_knots(needed | tied, failure)
            self._accept(own - tied)

    def _accept_in_knots(self, units: Units, failure: Answer) -> None:
        """They pass together. Over the limit, they may yet be several knots that share a file."""
        knots: Units = frozenset()
        while not self._fits(units) and knots != units and (search := self._search).has_checks:
            files = sorted(map(search.strands, search.files(units - knots)), key=len, reverse=True)
            seeds = (strand for strands in files for strand in strands)
            seed = next((each for each in seeds if not search.ask(knots | each).passed), units - knots)
            knot = seed | search.needed(knots | seed, units - knots - seed, cut=paths_of(seed))
            if knots and not self._fits(knots | knot):
                self._accept(knots, self._excuse(failure))
                units, knots = units - knots, frozenset()
            knots |= knot
        self._accept(units, self._excuse(failure))

    def _accept(self, units: Units, excuse: str = "") -> None:
        if units:
            part = self._gathered(units)
            self._passed.append(replace(part, excuse=excuse) if excuse and not part.reason else part)
            pending = [rest for other in self._search.pending if (rest := other.without(units)).units]
            self._search = replace(self._search, done=self._search.done | units, pending=pending)

    def _gathered(self, units: Units) -> PlannedPart:
        """A title that a person gave stays with what is left of its part."""
        shares = [
            replace(part.only(units), named=part.named and units.issuperset(part.units))
            for part in self._search.pending
            if not units.isdisjoint(part.units)
        ]
        shares.sort(key=lambda share: (not share.named, -_added(units_of([share]))))
        return reduce(PlannedPart.plus, shares)

    def _excuse(self, failure: Answer) -> str:
        if not self._search.has_checks:
            return _OUT_OF_CHECKS
        said = complaint(failure.output)
        return f"The check fails unless these edits are made together{': ' if said else '.'}{said}"

    def _fits(self, units: Units) -> bool:
        return self._limits.admit(len(paths_of(units)), _added(units))


def _added(units: Units) -> int:
    return sum(unit.added for unit in units)
