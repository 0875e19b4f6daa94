"""A plan as a TOML file, for people to edit."""

import json
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from pydantic import BaseModel, ConfigDict, ValidationError

from changes.git import text
from changes.split.edits import Edit
from changes.split.plans import Plan, PlanError, PlannedPart, Unit, checked_title
from changes.split.printable import one_line
from changes.split.wording import listed

_ADVICE = """\
# Edit this, and pass it to `opwatch split --plan`. The parts apply from top to bottom.
# Change a title, or delete it to have one written. Move, add or join parts, and move lines between them.
# "PATH @ID" is one hunk, and "PATH" is all of that file's hunks that no other line names.
"""
_ID = 10
_EXCERPT = 60


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")
    title: str | None = None
    files: list[str] = []


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")
    part: list[_Part] = []


def write_plan(plan: Plan, edits: Mapping[str, Edit]) -> str:
    by_path = _by_path(plan.units)
    lines = [_ADVICE]
    for part in plan.parts:
        lines += ["[[part]]", f"title = {_string(part.title)}", "files = ["]
        for path, units in _by_path(part.units).items():
            if len(units) == len(by_path[path]):
                lines.append(f"    {_string(path)},  # {_counts(units)}")
            else:
                lines += [f"    {_string(_label(unit))},  # {_about(unit, edits)}" for unit in units]
        lines += ["]", ""]
    return "\n".join(lines)


def read_plan(content: bytes, proposed: Plan) -> Plan:
    """The units of `proposed` as the file arranges them. Each must have one place."""
    written = _parsed(content).part
    by_path = _by_path(proposed.units)
    hunks = {_label(unit): unit for unit in proposed.units}
    places: dict[str, int] = {}
    for number, part in enumerate(written, 1):
        for name in part.files:
            if name not in by_path and name not in hunks:
                raise PlanError(f"part {number} has {one_line(name)!r}, which is not in this change")
            if places.setdefault(name, number) != number:
                raise PlanError(f"{one_line(name)} is in parts {places[name]} and {number}")
    placed = {hunks.get(name) for name in places}
    if left := [unit for unit in proposed.units if unit not in placed and unit.path not in places]:
        names = (
            name
            for path, units in _by_path(left).items()
            for name in ([path] if len(units) == len(by_path[path]) else map(_label, units))
        )
        raise PlanError(f"no part has {one_line(listed(list(names)))}")

    def units_of(name: str) -> list[Unit]:
        return [unit for unit in by_path[name] if unit not in placed] if name in by_path else [hunks[name]]

    return proposed.with_parts(
        _part(part.title, units, proposed)
        for part in written
        if (units := [unit for name in dict.fromkeys(part.files) for unit in units_of(name)])
    )


def _part(title: str | None, units: Sequence[Unit], proposed: Plan) -> PlannedPart:
    shares = (part.only(set(units)) for part in proposed.parts)
    part = reduce(PlannedPart.plus, sorted(shares, key=lambda share: -len(share.units)))
    if title is None or (title == part.title and part.reason):
        return part
    return replace(part, title=checked_title(title), named=True)


def _parsed(content: bytes) -> _File:
    try:
        return _File.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise PlanError("it is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PlanError(f"it is not TOML: {error}") from None
    except ValidationError as error:
        first = error.errors()[-1]
        where = " ".join(str(each + 1) if isinstance(each, int) else each for each in first["loc"])
        raise PlanError(one_line(f"{where}: {first['msg']}")) from None


def _by_path(units: Sequence[Unit]) -> dict[str, list[Unit]]:
    by_path = defaultdict(list)
    for unit in units:
        by_path[unit.path].append(unit)
    return dict(by_path)


def _label(unit: Unit) -> str:
    return f"{unit.path} @{unit.digest[:_ID]}"


def _string(words: str) -> str:
    """JSON's escapes are TOML's too."""
    return json.dumps(words, ensure_ascii=False).replace("\x7f", r"\u007f")


def _counts(units: Sequence[Unit]) -> str:
    return f"+{sum(unit.added for unit in units)} -{sum(unit.deleted for unit in units)}"


def _about(unit: Unit, edits: Mapping[str, Edit]) -> str:
    if not unit.hunk:
        return _counts([unit])
    edit, hunks = edits[unit.path], [unit.hunk]
    first = (edit.added_by(hunks).strip() or edit.removed_by(hunks).strip()).partition(b"\n")[0]
    return f"{_counts([unit])} at line {unit.hunk.new_start + 1}: {one_line(text(first)[:_EXCERPT])}"
