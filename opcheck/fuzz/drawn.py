"""A drawn case and its id, as in `pow/forward/float32/fuzz-v1-81734+nan+shape-3x17`.

The seed gives the values and, unless the id names one, the shape. Kinds are named and not drawn from the
seed, so that an id means the same call when the op has gained others.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from opcheck.core.case import Case
from opcheck.core.dtypes import ElementType, Shape
from opcheck.core.errors import BadInput
from opcheck.core.kinds import Kind, kinds_of
from opcheck.core.op import Op, Setup, change
from opcheck.core.report_json import CASE_ID
from opcheck.core.stream import Stream
from opcheck.fuzz.shapes import MOST_ELEMENTS, VERSION, is_small, shapes_of

_VERSIONED = re.compile(r"(?:[^/]+/){3}fuzz-v([0-9]+)-")
_ID = re.compile(r"[^/]+/(forward|backward)/([^/]+)/fuzz-v[0-9]+-([0-9]{1,18})((?:\+[^+]+)*)")
_SHAPE = re.compile(r"shape-([0-9]{1,5}(?:x[0-9]{1,5}){0,7})")


@dataclass(frozen=True)
class Drawn(Case):
    """`shape` is as it was before the kinds changed the setup."""

    kinds: tuple[Kind, ...] = ()
    shape: Shape = ()

    def _stream(self, name: str) -> Stream:
        # Not by the whole id, or a value that matters would be lost at each step of shrinking.
        return Stream.named(f"fuzz-v{VERSION}-{self.seed}:{self.op.name}:{name}")


def fitting_kinds(op: Op, dtype: ElementType, backward: bool) -> list[Kind]:
    return [
        kind
        for kind in kinds_of(op)
        if dtype in kind.dtypes and (kind.backward if backward else kind.forward)
    ]


def make(
    op: Op, dtype: ElementType, backward: bool, seed: int, kinds: Sequence[Kind], shape: Shape | None = None
) -> Drawn | None:
    """None where that is no valid call of the op, or too large a one."""
    parts = [f"fuzz-v{VERSION}-{seed}", *(kind.name for kind in kinds)]
    parts += [f"shape-{'x'.join(map(str, shape))}"] if shape else []
    for each in [shape] if shape else shapes_of(op, seed):
        with suppress(Exception):  # an entry's functions need not cope with a shape that makes no sense
            setup = change(shape=each)(op.setup(dtype, backward))
            for kind in kinds:
                setup = kind.change(setup)
            case = Drawn(op, "+".join(parts), setup, seed, tuple(kinds), each)
            valid = op.accepts(setup) and (not backward or (op.backward and case.differentiated))
            if valid and is_small(each) and is_light(op, setup) and CASE_ID.fullmatch(case.id):
                return case
    return None


def is_light(op: Op, setup: Setup) -> bool:
    shapes = [setup.shape, *(shape for each in op.inputs for shape in each.tensors(setup).values())]
    return all(math.prod(shape) <= 2 * MOST_ELEMENTS for shape in shapes)


def is_drawn(id: str) -> bool:
    return bool(_VERSIONED.match(id))


def from_id(op: Op, id: str) -> Drawn:
    """Raises BadInput with the reason why this version of the suite has no such case."""
    versioned, found = _VERSIONED.match(id), _ID.fullmatch(id)
    if versioned and versioned[1] != str(VERSION):
        raise BadInput(
            f"{id:.200} was drawn by version {versioned[1]:.20} of the fuzzer, and this is version {VERSION}."
        )
    if not found:
        raise BadInput(f"{id!r:.200} is not the id of a drawn case, such as sum/forward/float32/fuzz-v1-7.")
    backward, names = found[1] == "backward", found[4].split("+")[1:]
    dtype = next((each for each in op.dtypes if str(each) == found[2]), None)
    if dtype is None or (backward and not dtype.is_differentiable):
        raise BadInput(f"{op.name} is not run {found[1]} in {found[2]!r:.40}.")
    kinds = [kind for kind in fitting_kinds(op, dtype, backward) if kind.name in names]
    shape = None
    if len(kinds) < len(names) and (sizes := _SHAPE.fullmatch(names[-1])):
        shape, names = tuple(map(int, sizes[1].split("x"))), names[:-1]
    if unknown := set(names) - {kind.name for kind in kinds}:
        raise BadInput(f"{op.name} has no kind {min(unknown)!r:.80} to run {found[1]} in {dtype}.")
    # In the id's own order, which outlasts a change in the order of the kinds.
    case = make(
        op, dtype, backward, int(found[3]), sorted(kinds, key=lambda kind: names.index(kind.name)), shape
    )
    if case is None or case.id != id:
        raise BadInput(f"{id:.200} is no valid call of {op.name}, or too large a one.")
    return case
