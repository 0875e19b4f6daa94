"""The cases of each tier."""

import hashlib
from collections.abc import Iterator, Sequence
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
from opcheck.op_files import mistake, ops_with
from opcheck.running.large.cases import large_cases, model_cases


def select(selection: Selection, ops_file: Path | None = None) -> list[Case]:
    ops = ops_with(ops_file)
    if unknown := set(selection.ops) - {op.name for op in ops}:
        raise BadInput(f"There is no op {min(unknown)!r}; `opcheck list` shows them.")
    wanted = set(selection.ids)
    named_ops = {id.partition("/")[0] for id in wanted}
    cases = [
        case
        for op in sorted(ops, key=lambda op: op.name not in selection.first)
        if (not wanted or op.name in named_ops) and (not selection.ops or op.name in selection.ops)
        for case in _cases_of(op, selection.tier, selection.seed, ops_file)
        if selection.keyword in case.id and (not wanted or case.id in wanted)
    ]
    if not cases:
        asked = selection.ids[0] if selection.ids else selection.keyword or ", ".join(selection.ops)
        raise BadInput(f"No case of the {selection.tier} tier matches {asked!r}; `opcheck list` shows them.")
    return cases


def find(id: str, seed: int = 0, ops_file: Path | None = None) -> Case:
    """The case of that id in the quick or the full tier."""
    ops = [op for op in ops_with(ops_file) if op.name == id.partition("/")[0]]
    for op, tier in product(ops, (Tier.FULL, Tier.MODEL, Tier.LARGE)):
        if case := next((each for each in _cases_of(op, tier, seed, ops_file) if each.id == id), None):
            if tier.in_slabs:
                raise BadInput(f"{id} is of the {tier} tier, whose tensors no script can hold.")
            return case
    raise BadInput(f"There is no case {id!r}; `opcheck list --tier full` shows them.")


@cache
def suite_version() -> str:
    """A digest of all the sources that decide a result. `opcheck.digests` has one for each op."""
    digest = hashlib.sha256()
    for path in deciding_sources():
        digest.update(path.relative_to(ROOT).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()[:12]


def _cases_of(op: Op, tier: Tier, seed: int, ops_file: Path | None) -> Iterator[Case]:
    try:
        yield from _cases(op, tier, seed)
    except Exception as error:
        if ops_file:
            raise BadInput(f"{mistake(str(ops_file), error)} (in {op.name})") from error
        raise


def _cases(op: Op, tier: Tier, seed: int) -> Iterator[Case]:
    if tier.in_slabs:
        yield from (large_cases if tier is Tier.LARGE else model_cases)(op, seed)
        return
    kinds = kinds_of(op)
    for backward, dtype in product((False, True) if op.backward else (False,), op.dtypes):
        for recipe in _recipes(kinds, tier, backward, dtype, op.dtypes):
            setup = op.setup(dtype, backward)
            for kind in recipe:
                setup = kind.change(setup)
            case = Case(op, "+".join(kind.name for kind in recipe), setup, seed)
            if op.accepts(setup) and (case.differentiated or not backward):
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
