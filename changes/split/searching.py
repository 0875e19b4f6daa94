"""Finding few of a stack's later edits with which a failing step passes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from changes.split.clues import Clues, same_failure
from changes.split.plans import ABSENT, PlannedPart
from changes.split.trials import Answer, Trials, Units


def units_of(parts: Iterable[PlannedPart]) -> Units:
    return frozenset(unit for part in parts for unit in part.units)


def paths_of(units: Units) -> set[str]:
    return {unit.path for unit in units}


@dataclass(frozen=True)
class Search:
    """Each set of units that it tries comes from `pending`, and goes on top of `done`."""

    trials: Trials
    clues: Clues
    done: Units
    pending: Sequence[PlannedPart]
    kept: int
    """Checks that it leaves alone. Without any others, it settles for what it has."""

    @property
    def has_checks(self) -> bool:
        return self.trials.left > self.kept

    def ask(self, units: Units) -> Answer:
        return self.trials.ask(self.done | units, self.kept) if self._can_lead(units) else Answer(False)

    def needed(self, taken: Units, pool: Units, cut: Collection[str] = ()) -> Units:
        """Few files of `pool`, or strands of those in `cut`, with which `taken` passes. It does with all."""
        if (guessed := self._guessed(taken, pool, cut)) is not None:
            for file in reversed(self.files(guessed, cut)):
                guessed = self.shrunk(taken, guessed, [file])
            return guessed
        pool = self.shrunk(taken, pool, [pool.intersection(part.units) for part in self.pending])
        pool = self.shrunk(taken, pool, self.files(pool, cut))
        # Files that need only each other cannot be dropped one by one.
        return next((file for file in self.files(pool, cut) if self.ask(taken | file).passed), pool)

    def shrunk(self, taken: Units, pool: Units, groups: Sequence[Units]) -> Units:
        """`pool`, less the groups that `taken` passes without. By halves, and the later first."""
        groups = [group for group in groups if group]
        if not groups or self.ask(taken | pool.difference(*groups)).passed:
            return pool.difference(*groups)
        if (half := len(groups) // 2) and self.has_checks:
            return self.shrunk(taken, self.shrunk(taken, pool, groups[half:]), groups[:half])
        return pool

    def files(self, units: Units, cut: Collection[str] = ()) -> list[Units]:
        """What each part holds of each file, in the order of the stack."""
        shares = defaultdict(list)
        for index, part in enumerate(self.pending):
            for unit in filter(units.__contains__, part.units):
                shares[index, unit.path].append(unit)
        return [
            group
            for (_, path), share in shares.items()
            for group in (self.clues.strands(share) if path in cut else [frozenset(share)])
        ]

    def strands(self, units: Units) -> list[Units]:
        return self.files(units, paths_of(units))

    def _guessed(self, taken: Units, pool: Units, cut: Collection[str]) -> Units | None:
        """Follows the output from one error to the next, until there is none or it points nowhere."""
        trail: list[tuple[Units, Answer]] = [(frozenset(), self.ask(taken))]
        cleared: Units = frozenset()
        width = 1
        while not trail[-1][1].passed:
            guessed, failure = trail[-1]
            suspects = self.clues.suspects(failure.output, self.files(pool - guessed - cleared, cut))
            if not (suspects and self.has_checks):
                return None
            more = guessed.union(*suspects[:width])
            answer = self.ask(taken | more)
            again = [index for index, (_, met) in enumerate(trail) if same_failure(met.output, answer.output)]
            if answer.passed or not again:
                trail.append((more, answer))
                width = 1
            else:  # the guesses since this failure was first met did not mend it
                del trail[again[0] + 1 :]
                cleared, width = cleared | (more - trail[-1][0]), 2 * width
        return trail[-1][0]

    @cached_property
    def _all(self) -> Units:
        return units_of(self.pending)

    def _can_lead(self, units: Units) -> bool:
        """Whether git can apply them before the rest."""
        if not (units and (rest := self._all - units)):
            return True
        latest = max(unit.stage for unit in units)
        return latest != ABSENT and latest <= min(unit.stage for unit in rest)
