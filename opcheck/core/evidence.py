"""What the statuses that a case had on two sides show, by Fisher's one-sided test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import comb

from opcheck.core.report import Status
from opcheck.core.verdict import Move, got_worse

SIGNIFICANCE = 0.001


@dataclass(frozen=True)
class Tally:
    bad: int
    tries: int

    def scaled(self, tries: int) -> "Tally":
        return Tally(round(self.bad * tries / self.tries), tries)


@cache
def fisher(worse: Tally, better: Tally) -> float:
    """The chance of so uneven a split, were both sides alike."""
    bad = worse.bad + better.bad
    splits = sum(comb(worse.tries, own) * comb(better.tries, bad - own) for own in range(worse.bad, bad + 1))
    return splits / comb(worse.tries + better.tries, bad)


@dataclass(frozen=True)
class Claim:
    """That the case regressed from the status `before`, or was fixed."""

    move: Move
    before: Status
    base: Tally
    head: Tally

    @property
    def chance(self) -> float:
        if self.move is Move.FIXED:
            return 1 if self.head.bad else fisher(self.base, self.head)
        return fisher(self.head, self.base)

    @property
    def holds(self) -> bool:
        return self.chance < SIGNIFICANCE

    def would_hold(self, tries: int) -> bool:
        """After that many on each side, at the rates seen so far."""
        return replace(self, base=self.base.scaled(tries), head=self.head.scaled(tries)).holds


def claims(base: Sequence[Status], head: Sequence[Status]) -> list[Claim]:
    """The best founded first. Each status seen at the baseline is one that the case may have fallen from."""

    def claim(move: Move, before: Status, is_bad: Callable[[Status], bool]) -> Claim:
        return Claim(move, before, *(Tally(sum(map(is_bad, seen)), len(seen)) for seen in (base, head)))

    made = [claim(Move.REGRESSED, before, partial(got_worse, before)) for before in dict.fromkeys(base)]
    made.append(claim(Move.FIXED, max(base, key=lambda each: each.severity), lambda each: each.fails))
    return sorted(made, key=lambda each: (each.chance, -each.base.bad - each.head.bad))
