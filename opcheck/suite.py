"""The cases of each tier."""

import hashlib
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from pathlib import Path

from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F32, DType
from opcheck.core.errors import BadInput
from opcheck.core.kinds import Kind, kinds_of
from opcheck.core.op import Op, Setup
from opcheck.core.selection import Selection, Tier
from opcheck.ops import OPS
from opcheck.running.large.cases import large_cases
from opcheck.running.large.model_cases import model_cases

# These show results, act on them or have no part in a run. Any other source may change one.
PRESENTATION = (
    "__main__.py",
    "cli.py",
    "core/confirm.py",
    "junit.py",
    "registry",
    "running/repro",
    "sample",
    "running/speed.py",
    "table.py",
    "core/timing.py",
    "core/verdict.py",
)


def select(selection: Selection) -> list[Case]:
    if unknown := set(selection.ops) - {op.name for op in OPS}:
        raise BadInput(f"There is no op {min(unknown)!r}; `opcheck list` shows them.")
    wanted = set(selection.ids)
    named_ops = {id.partition("/")[0] for id in wanted}
    cases = [
        case
        for op in sorted(OPS, key=lambda op: op.name not in selection.first)
        if (not wanted or op.name in named_ops) and (not selection.ops or op.name in selection.ops)
        for case in _cases(op, selection.tier, selection.seed)
        if selection.keyword in case.id and (not wanted or case.id in wanted)
    ]
    if not cases:
        asked = selection.ids[0] if selection.ids else selection.keyword or ", ".join(selection.ops)
        raise BadInput(f"No case of the {selection.tier} tier matches {asked!r}; `opcheck list` shows them.")
    return cases


def find(id: str, seed: int = 0) -> Case:
    """The case of that id in the quick or the full tier."""
    ops = [op for op in OPS if op.name == id.partition("/")[0]]
    for op, tier in product(ops, (Tier.FULL, Tier.MODEL, Tier.LARGE)):
        if case := next((each for each in _cases(op, tier, seed) if each.id == id), None):
            if tier.in_slabs:
                raise BadInput(f"{id} is of the {tier} tier, whose tensors no script can hold.")
            return case
    raise BadInput(f"There is no case {id!r}; `opcheck list --tier full` shows them.")


@cache
def suite_version() -> str:
    """A digest of the sources that decide a result."""
    root, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(path for pattern in ("*.py", "*.cu", "*.cuh") for path in root.rglob(pattern)):
        relative = path.relative_to(root)
        if not any(map(relative.is_relative_to, PRESENTATION)):
            digest.update(relative.as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()[:12]


def _cases(op: Op, tier: Tier, seed: int) -> Iterator[Case]:
    if tier.in_slabs:
        yield from (large_cases if tier is Tier.LARGE else model_cases)(op, seed)
        return
    kinds = kinds_of(op)
    for backward, dtype in product((False, True) if op.backward else (False,), DType):
        for recipe in _recipes(kinds, tier, backward, dtype):
            setup = Setup(dtype, backward, op.shape, op.values, op.attributes)
            for kind in recipe:
                setup = kind.change(setup)
            case = Case(op, "+".join(kind.name for kind in recipe), setup, seed)
            if op.accepts(setup) and (case.differentiated or not backward):
                yield case


def _recipes(kinds: list[Kind], tier: Tier, backward: bool, dtype: DType) -> Iterator[tuple[Kind, ...]]:
    fitting = [
        kind for kind in kinds if dtype in kind.dtypes and (kind.backward if backward else kind.forward)
    ]
    if tier is Tier.QUICK:
        yield from ((kind,) for kind in fitting if dtype in (kind.quick_backward if backward else kind.quick))
        return
    yield from ((kind,) for kind in fitting)
    if dtype in (F32, BF16):
        pairs = combinations([kind for kind in fitting if kind.facet], 2)
        yield from ((first, second) for first, second in pairs if first.facet is not second.facet)
