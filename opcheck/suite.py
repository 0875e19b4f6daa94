"""The cases of each tier."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import TypeVar

from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F32, ElementType
from opcheck.core.errors import BadInput
from opcheck.core.kinds import Kind, kinds_of
from opcheck.core.op import Op
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.digests import ROOT, deciding_sources
from opcheck.fuzz import drawn
from opcheck.op_files import mistake, ops_with
from opcheck.recorded import calls
from opcheck.recorded.cases import RecordedCase, cases_of
from opcheck.running.large.cases import large_cases, model_cases

_BUILT_IN = {op.name: op for op in ops_with(None)}

AnyCase = Case | RecordedCase
Found = TypeVar("Found", bound=AnyCase)


def select(selection: Selection, ops_file: Path | None = None) -> list[Case]:
    """The cases of the declared ops."""
    return _or_refuse(*_declared(selection, ops_file), selection)


def select_all(
    selection: Selection, ops_file: Path | None = None, calls_file: Path | None = None
) -> list[AnyCase]:
    """The cases of the declared ops, and then those of the recorded calls."""
    recorded = calls.load(calls_file) if calls_file else ()
    ops = tuple(name for name in selection.ops if not is_api(name))
    apis = set(selection.ops) - set(ops)
    if unknown := apis - {call.api for call in recorded}:
        raise BadInput(
            f"There is no recorded call of {min(unknown)!r}; `opcheck list --calls FILE` shows them."
        )
    declared, refusals = _declared(replace(selection, ops=ops), ops_file) if ops or not apis else ([], [])
    named = {id.partition("/")[0] for id in selection.ids}
    wanted = [
        call
        for call in (() if selection.tier.in_slabs else recorded)
        if (not selection.ops or call.api in apis) and (not named or call.api in named)
    ]
    return _or_refuse([*declared, *cases_of(wanted, selection, _wanted_by(selection))], refusals, selection)


def _wanted_by(selection: Selection) -> Callable[[str], bool]:
    wanted, keyword = set(selection.ids), selection.keyword
    return lambda id: keyword in id and (not wanted or id in wanted)


def _declared(selection: Selection, ops_file: Path | None) -> tuple[list[Case], list[BadInput]]:
    """With the reasons why drawn cases cannot be made."""
    is_wanted, named_ops = _wanted_by(selection), {id.partition("/")[0] for id in selection.ids}
    drawn_ids = defaultdict(list)
    asked = selection.ids or (*selection.finds, selection.keyword)
    for id in () if selection.tier.in_slabs else dict.fromkeys(asked):
        if drawn.is_drawn(id) and is_wanted(id):
            drawn_ids[id.partition("/")[0]].append(id)

    cases: list[Case] = []
    refusals = []
    for op in sorted(ops_named(selection.ops, ops_file), key=lambda op: op.name not in selection.first):
        if named_ops and op.name not in named_ops:
            continue
        if selection.keyword.count("/") == 3 and not op.name.endswith(selection.keyword.partition("/")[0]):
            continue  # an id has three slashes, so the keyword begins with the end of its op's name
        cases += _cases_of(op, selection.tier, selection.seed, ops_file, is_wanted)
        for id in drawn_ids[op.name]:
            try:
                cases.append(drawn.from_id(op, id))
            except BadInput as refusal:
                refusals.append(refusal)
    return cases, refusals


def _or_refuse(cases: list[Found], refusals: list[BadInput], selection: Selection) -> list[Found]:
    if not cases:
        asked = selection.ids[0] if selection.ids else selection.keyword or ", ".join(selection.ops)
        no_match = f"No case of the {selection.tier} tier matches {asked!r}; `opcheck list` shows them."
        raise refusals[0] if refusals else BadInput(no_match)
    return cases


def ops_named(names: Collection[str], ops_file: Path | None = None) -> list[Op]:
    """With no names, all."""
    ops = ops_with(ops_file)
    if unknown := set(names) - {op.name for op in ops}:
        raise BadInput(f"There is no op {min(unknown)!r}; `opcheck list` shows them.")
    return [op for op in ops if not names or op.name in names]


def find(id: str, seed: int = 0, ops_file: Path | None = None) -> Case:
    """The case of that id: of the quick or the full tier, or a drawn one."""
    ops = [op for op in ops_with(ops_file) if op.name == id.partition("/")[0]]
    for op, tier in product(ops, (Tier.FULL, Tier.MODEL, Tier.LARGE)):
        if drawn.is_drawn(id):
            return drawn.from_id(op, id)
        if case := next(_cases_of(op, tier, seed, ops_file, id.__eq__), None):
            if tier.in_slabs:
                raise BadInput(f"{id} is of the {tier} tier, whose tensors no script can hold.")
            return case
    raise BadInput(f"There is no case {id!r}; `opcheck list --tier full` shows them.")


def find_recorded(id: str, recorded: Iterable[calls.Call], seed: int = 0) -> RecordedCase:
    own = (call for call in recorded if call.api == id.partition("/")[0])
    if case := next(cases_of(own, Selection(Tier.FULL, seed=seed), id.__eq__), None):
        return case
    raise BadInput(f"There is no case {id!r}; `opcheck list --tier full --calls FILE` shows them.")


def matching(is_wanted: Callable[[str], bool]) -> Iterator[Case]:
    """The built-in cases of every tier whose id is wanted. The others are never made."""
    for tier, op in product(Tier, ops_with(None)):
        yield from _cases(op, tier, 0, is_wanted)


@cache
def suite_version() -> str:
    """A digest of all the sources that decide a result. `opcheck.digests` has one for each op."""
    digest = hashlib.sha256()
    for path in deciding_sources():
        digest.update(path.relative_to(ROOT).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()[:12]


def _cases_of(
    op: Op, tier: Tier, seed: int, ops_file: Path | None, is_wanted: Callable[[str], bool]
) -> Iterator[Case]:
    if (tier, seed) == (Tier.QUICK, 0) and op is _BUILT_IN.get(op.name):
        yield from (case for case in _quick_cases(op.name) if is_wanted(case.id))
        return
    try:
        yield from _cases(op, tier, seed, is_wanted)
    except Exception as error:
        if ops_file:
            raise BadInput(f"{mistake(str(ops_file), error)} (in {op.name})") from error
        raise


@cache
def _quick_cases(name: str) -> tuple[Case, ...]:
    """A runner lists them for every change. The full tier's would take hundreds of megabytes."""
    return tuple(_cases(_BUILT_IN[name], Tier.QUICK, 0, bool))


def _cases(op: Op, tier: Tier, seed: int, is_wanted: Callable[[str], bool]) -> Iterator[Case]:
    if tier.in_slabs:
        sized = (large_cases if tier is Tier.LARGE else model_cases)(op, seed)
        yield from (case for case in sized if is_wanted(case.id))
        return
    kinds = kinds_of(op)
    for backward, dtype in product((False, True) if op.backward else (False,), op.dtypes):
        basic = op.setup(dtype, backward)
        stem = Case(op, "", basic).id
        for recipe in _recipes(kinds, tier, backward, dtype, op.dtypes):
            name = "+".join(kind.name for kind in recipe)
            if not is_wanted(stem + name):
                continue
            setup = basic
            for kind in recipe:
                setup = kind.change(setup)
            case = Case(op, name, setup, seed)
            if op.accepts(setup) and (not backward or case.differentiated):
                yield case


def _recipes(
    kinds: list[Kind], tier: Tier, backward: bool, dtype: ElementType, tested: Sequence[ElementType]
) -> Iterator[tuple[Kind, ...]]:
    if backward and not dtype.is_differentiable:
        return
    # Where an op has no float32, its first type stands for the others.
    roles = {dtype, F32} if F32 not in tested and dtype is tested[0] else {dtype}
    fitting = [
        kind for kind in kinds if dtype in kind.dtypes and (kind.backward if backward else kind.forward)
    ]
    if tier is Tier.QUICK:
        yield from (
            (kind,)
            for kind in fitting
            if not roles.isdisjoint(kind.quick_backward if backward else kind.quick)
        )
        return
    yield from ((kind,) for kind in fitting)
    if roles & {F32, BF16}:
        pairs = combinations([kind for kind in fitting if kind.facet], 2)
        yield from ((first, second) for first, second in pairs if first.facet is not second.facet)
