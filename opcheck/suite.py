"""The cases of each tier."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import combinations, product
from pathlib import Path

from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F32, ElementType
from opcheck.core.errors import BadInput
from opcheck.core.kinds import Kind, kinds_of
from opcheck.core.op import Op
from opcheck.core.selection import Selection, Tier
from opcheck.digests import ROOT, deciding_sources
from opcheck.fuzz import drawn
from opcheck.op_files import mistake, ops_with
from opcheck.running.large.cases import large_cases, model_cases

_BUILT_IN = {op.name: op for op in ops_with(None)}


def select(selection: Selection, ops_file: Path | None = None) -> list[Case]:
    wanted, keyword = set(selection.ids), selection.keyword
    named_ops = {id.partition("/")[0] for id in wanted}

    def is_wanted(id: str) -> bool:
        return keyword in id and (not wanted or id in wanted)

    drawn_ids = defaultdict(list)
    for id in () if selection.tier.in_slabs else dict.fromkeys(selection.ids or (*selection.finds, keyword)):
        if drawn.is_drawn(id) and is_wanted(id):
            drawn_ids[id.partition("/")[0]].append(id)

    cases: list[Case] = []
    refusals = []
    for op in sorted(ops_named(selection.ops, ops_file), key=lambda op: op.name not in selection.first):
        if wanted and op.name not in named_ops:
            continue
        cases += _cases_of(op, selection.tier, selection.seed, ops_file, is_wanted)
        for id in drawn_ids[op.name]:
            try:
                cases.append(drawn.from_id(op, id))
            except BadInput as refusal:
                refusals.append(refusal)
    if not cases:
        asked = selection.ids[0] if selection.ids else keyword or ", ".join(selection.ops)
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
