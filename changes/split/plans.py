"""A stack as plain data, from which the same commits can be built again, and the edits on it.

An edit only moves units between parts, so a plan always adds up to its change. Parts count from 0 here, and
from 1 in messages.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter, ValidationError

from changes.hunks import Hunk
from changes.split.printable import one_line
from changes.split.stack import Kind

LONGEST_TITLE = 200
IN_THE_WAY, FREE, ABSENT = -1, 0, 1
"""Stages. The pull requests of a bundle have those below, in their order."""
BY_HAND = "The plan was edited to make it so."


class PlanError(Exception):
    """A plan or an edit cannot be used. The message is one line that names the cause."""


@dataclass(frozen=True, slots=True)
class Unit:
    """The least that moves between parts: a hunk, a file that has none, or a bundled pull request."""

    path: str
    """`#N` for a pull request."""
    digest: str
    """Of the path and the changed lines, without their numbers. No two units of a change share one."""
    hunk: Hunk | None
    added: int
    deleted: int
    stage: int = FREE
    """No unit can come after one of a later stage."""

    @property
    def bundled(self) -> bool:
        return self.stage < IN_THE_WAY


@dataclass(frozen=True, slots=True)
class PlannedPart:
    title: str
    units: tuple[Unit, ...]
    kind: Kind = Kind.CODE
    topic: int = 0
    reason: str = ""
    """Empty once its units have changed. Building then words it again, and the title unless `named`."""
    excuse: str = BY_HAND
    """Why it is not cut further, should it be over the limit."""
    named: bool = False
    """A person gave the title."""

    @property
    def key(self) -> str:
        """The same for as long as its diff is, across pushes and rebases."""
        return hashlib.sha256(" ".join(sorted(unit.digest for unit in self.units)).encode()).hexdigest()[:32]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(unit.path for unit in self.units))

    def without(self, units: Collection[Unit]) -> "PlannedPart":
        kept = tuple(unit for unit in self.units if unit not in units)
        if len(kept) == len(self.units):
            return self
        # What makes a part quick to review is known of whole files only.
        cut = {unit.path for unit in kept} & {unit.path for unit in self.units if unit in units}
        return replace(self, units=kept, kind=Kind.CODE if cut else self.kind, reason="")

    def plus(self, other: "PlannedPart") -> "PlannedPart":
        if not (self.units and other.units):
            return self if self.units else replace(self, units=other.units, kind=other.kind, reason="")
        alike = self.kind == other.kind != Kind.REPEATED
        units = tuple(sorted(self.units + other.units, key=lambda unit: unit.stage))
        return replace(self, units=units, kind=self.kind if alike else Kind.CODE, reason="", excuse=BY_HAND)

    def only(self, units: Collection[Unit]) -> "PlannedPart":
        return self.without({unit for unit in self.units if unit not in units})


@dataclass(frozen=True, slots=True)
class Plan:
    base: str
    head: str
    topics: tuple[str, ...] = ()
    parts: tuple[PlannedPart, ...] = ()

    @property
    def units(self) -> list[Unit]:
        return [unit for part in self.parts for unit in part.units]

    def as_json(self) -> Any:
        return _JSON.dump_python(self, mode="json")

    @staticmethod
    def from_json(value: object) -> "Plan":
        try:
            return _JSON.validate_python(value)
        except ValidationError as error:
            raise PlanError(f"not a plan: {error.errors()[0]['msg']}") from None

    def with_parts(self, parts: Iterable[PlannedPart]) -> "Plan":
        """Empty ones are dropped. Refuses an order in which git could not apply them."""
        kept = tuple(part for part in parts if part.units)
        placed = [(unit, index) for index, part in enumerate(kept) for unit in part.units]
        placed.sort(key=lambda each: each[0].stage)
        for (unit, index), (other, earlier) in pairwise(placed):
            if earlier < index:
                raise PlanError(_why_not(unit, other))
        for unit, index in placed:
            if unit.stage == ABSENT and index < len(kept) - 1:
                raise PlanError(_why_not(unit, unit))
        return replace(self, parts=kept)

    def rename(self, index: int, title: str) -> "Plan":
        part = replace(self._part(index), title=checked_title(title), named=True)
        return self.with_parts([*self.parts[:index], part, *self.parts[index + 1 :]])

    def join(self, one: int, other: int) -> "Plan":
        """Into the place of the earlier, and under the first title that a person gave."""
        if one == other:
            raise PlanError("a part cannot be joined with itself")
        one, other = sorted((one, other))
        first, second = self._part(one), self._part(other)
        joined = first.plus(second)
        if second.named and not first.named:
            joined = replace(joined, title=second.title, named=True)
        return self.with_parts(
            [*self.parts[:one], joined, *self.parts[one + 1 : other], *self.parts[other + 1 :]]
        )

    def reorder(self, order: Sequence[int]) -> "Plan":
        """`order` has the present index of each part."""
        if sorted(order) != list(range(len(self.parts))):
            raise PlanError(f"an order names each of the {len(self.parts)} parts once")
        return self.with_parts(self.parts[index] for index in order)

    def move_part(self, index: int, to: int) -> "Plan":
        part, _ = self._part(index), self._part(to)
        others = [*self.parts[:index], *self.parts[index + 1 :]]
        return self.with_parts([*others[:to], part, *others[to:]])

    def move_file(self, path: str, source: int, target: int | None) -> "Plan":
        """What `source` holds of it. With no target it becomes a part of its own, after `source`."""
        units = {unit for unit in self._part(source).units if unit.path == path}
        if not units:
            raise PlanError(f"part {source + 1} does not hold {one_line(path)}")
        parts = list(self.parts)
        moved, parts[source] = parts[source].only(units), parts[source].without(units)
        if target is None:
            parts.insert(source + 1, replace(moved, named=moved.named and not parts[source].units))
        elif target == source:
            return self
        else:
            parts[target] = self._part(target).plus(moved)
        return self.with_parts(parts)

    def _part(self, index: int) -> PlannedPart:
        if not 0 <= index < len(self.parts):
            raise PlanError(f"there is no part {index + 1}")
        return self.parts[index]


_JSON = TypeAdapter(Plan)


def checked_title(title: str) -> str:
    if not 0 < len(title := one_line(title)) <= LONGEST_TITLE:
        raise PlanError(f"a title has 1 to {LONGEST_TITLE} characters")
    return title


def _why_not(unit: Unit, other: Unit) -> str:
    first, then = one_line(unit.path), one_line(other.path)
    if unit.bundled:
        return f"{first} must come before {then}: bundled pull requests come first, in their own order"
    if unit.stage == IN_THE_WAY:
        return f"{first} must come before {then}: it frees a path that another file takes"
    return f"{then} must be in the last part: this clone lacks its content"
