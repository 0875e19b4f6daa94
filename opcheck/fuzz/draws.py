"""What to try next for an op, and what to try in place of a case that failed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random

from opcheck.core.dtypes import F32, ElementType, Shape
from opcheck.core.kinds import Facet, Kind
from opcheck.core.op import Op, Setup
from opcheck.fuzz.drawn import Drawn, fitting_kinds, make
from opcheck.running.repro.shrink import smaller_shapes

CHANCES = {Facet.VARIANT: 0.6, Facet.VALUES: 0.35}
"""That a case has a kind of this facet."""
OTHER_CHANCE = 0.2
LONE_CHANCE = 0.1
"""That it has one of the kinds that combine with no other."""


def usual_dtype(op: Op) -> ElementType:
    return F32 if F32 in op.dtypes else op.dtypes[0]


def draws(op: Op, seed: int) -> Iterator[Drawn | None]:
    """Without end. None stands for a draw that was no valid call."""
    random = Random(f"{seed}:{op.name}")

    @cache
    def choices(dtype: ElementType, backward: bool) -> tuple[list[Kind], dict[Facet | None, list[Kind]]]:
        basic, fitting = op.setup(dtype, backward), fitting_kinds(op, dtype, backward)
        by_facet: dict[Facet | None, list[Kind]] = defaultdict(list)
        for kind in fitting:
            # The shape is drawn, so the kinds that are about it have nothing to add.
            if kind.facet is not Facet.SHAPE and (kind.facet or _keeps_the_shape(kind, basic)):
                by_facet[kind.facet].append(kind)
        return fitting, by_facet

    while True:
        dtype = random.choice([usual_dtype(op)] * (len(op.dtypes) // 2) + list(op.dtypes))
        backward = bool(op.backward) and dtype.is_differentiable and random.random() < 0.5
        fitting, by_facet = choices(dtype, backward)
        if None in by_facet and random.random() < LONE_CHANCE:
            kinds = [random.choice(by_facet[None])]
        else:
            kinds = [
                random.choice(own)
                for facet, own in by_facet.items()
                if facet and random.random() < CHANCES.get(facet, OTHER_CHANCE)
            ]
        yield make(op, dtype, backward, random.randrange(10**6), sorted(kinds, key=fitting.index))


def _keeps_the_shape(kind: Kind, basic: Setup) -> bool:
    changed = kind.change(basic)
    return changed != basic and changed.shape == basic.shape


def simpler(case: Drawn) -> Iterator[Drawn]:
    """With a kind less, in the usual type, or smaller. Each has an id from which it can be made again."""
    op, dtype, backward, kinds = case.op, case.setup.dtype, case.setup.backward, case.kinds

    def other(dtype: ElementType, kinds: Sequence[Kind], shape: Shape) -> Drawn | None:
        by_seed = make(op, dtype, backward, case.seed, kinds)
        return (
            by_seed
            if by_seed and by_seed.shape == shape
            else make(op, dtype, backward, case.seed, kinds, shape)
        )

    for at in range(len(kinds)):
        yield from filter(None, [other(dtype, kinds[:at] + kinds[at + 1 :], case.shape)])
    if dtype is not (usual := usual_dtype(op)):
        theirs = {kind.name: kind for kind in fitting_kinds(op, usual, backward)}
        if all(kind.name in theirs for kind in kinds):
            yield from filter(None, [other(usual, [theirs[kind.name] for kind in kinds], case.shape)])
    flatter = [case.shape[1:]] if len(case.shape) > 1 else []
    for shape in (*flatter, *smaller_shapes(case.shape)):
        smaller = make(op, dtype, backward, case.seed, kinds, shape)
        if smaller and smaller.setup.shape != case.setup.shape:  # a kind may have set a shape of its own
            yield smaller
