"""The kinds of case. Each is generated for every op that it fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

import numpy as np

from opcheck.core import fills
from opcheck.core.dtypes import (
    ALL_TYPES,
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    FLOAT8S,
    FLOATS,
    INT8,
    INT32,
    INT64,
    INTEGERS,
    NUMBERS,
    ElementType,
)
from opcheck.core.op import Change, Input, Op, Setup, Trait, change

EVERY = FLOATS
NARROW = (F16, BF16)

# Around 128-bit vectors, waves of 32 and 64, and blocks; then the hidden sizes of real models.
BOUNDARIES = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)
MODEL_WIDTHS = (768, 1280, 1536, 2560, 3072, 5120, 7168, 8192)
WIDTHS = sorted({size + step for size in BOUNDARIES for step in (-1, 0, 1)} | {1, 2, 769, *MODEL_WIDTHS})
# Whole vectors of up to 64 elements, and then a tail that is shorter than any and holds one whole period.
PERIOD = 7
BODY_AND_TAIL = 128 + PERIOD
# By the operand's place. Frameworks have shortcuts for these, and the full tier tries every special value.
QUICK_SCALARS = ((0, 0.375, 2), (0, 1, 0.375, 2, -3))
# Pairs of types, and the type that every framework that takes the pair gives.
PROMOTIONS = {F16: F32, BF16: F32, F32: F64, INT32: F32, INT8: INT32, BOOL: INT64}


class Facet(Enum):
    """The part of a setup that a kind changes. Two kinds combine only if their facets differ."""

    SHAPE = auto()
    VARIANT = auto()
    VALUES = auto()
    WEIGHTS = auto()
    VIEW = auto()
    OPERANDS = auto()
    CALL = auto()


@dataclass(frozen=True)
class Kind:
    """The quick tier runs a kind forward in the types `quick` and backward in `quick_backward`.

    A path through a kernel is mostly the same for every type, so float32 stands for all unless the kind is
    about numbers. A kind without a `facet` is too large, or too near another, to be combined.
    """

    name: str
    facet: Facet | None
    change: Change
    quick: tuple[ElementType, ...] = (F32,)
    quick_backward: tuple[ElementType, ...] = (F32,)
    dtypes: tuple[ElementType, ...] = ALL_TYPES
    forward: bool = True
    backward: bool = True


def kinds_of(op: Op) -> list[Kind]:
    return [
        Kind("basic", None, change(), ALL_TYPES, ALL_TYPES),
        *_shapes(op),
        *_widths(op),
        *_reductions(op),
        *_variants(op),
        *_values(op),
        *_elements(op),
        *_pairs(op),
        *_operands(op),
        Kind("twice", Facet.CALL, change(twice=True)),
        # Last, so that no other kind puts back an input that these leave out.
        *(
            Kind(name, Facet.VARIANT, variant, ALL_TYPES, ALL_TYPES)
            for name, variant in op.main_variants.items()
        ),
    ]


def _shapes(op: Op) -> Iterator[Kind]:
    for axis in range(len(op.shape)):
        shape = (*op.shape[:axis], 0, *op.shape[axis + 1 :])
        yield Kind(f"empty-axis-{axis}", Facet.SHAPE, change(shape=shape))
    yield Kind("0-d", Facet.SHAPE, change(shape=()))
    yield Kind("single-row", Facet.SHAPE, change(shape=(1, *op.shape[1:])), quick_backward=())
    for rank in {1, 2, 3, 4, 5} - {len(op.shape)}:
        shape = (*(2, 6, 3, 2)[: rank - 1], 5)
        quick = (F32,) if rank == 5 or (rank > 2 and Trait.CENTRES in op.traits) else ()
        yield Kind(f"rank-{rank}", Facet.SHAPE if quick else None, change(shape=shape), quick, ())


def _widths(op: Op) -> Iterator[Kind]:
    yield Kind("odd-width", Facet.SHAPE, change(shape=op.arrange(3, 769)), (F32, BF16))
    quick_widths = (1, 64, 4096) if Trait.REDUCES in op.traits else ()
    for width in WIDTHS:
        resize = change(shape=op.arrange(3, width))
        if width in quick_widths:
            yield Kind(f"width-{width}", Facet.SHAPE, resize, quick_backward=(F32,) if width > 64 else ())
        elif width != 769:
            yield Kind(f"width-{width}", None, resize, (), ())


def _reductions(op: Op) -> Iterator[Kind]:
    if Trait.REDUCES not in op.traits:
        return
    yield Kind("long-row", None, change(shape=op.arrange(1, 2**16 + 3)), (F32, F16), ())
    tail = change(shape=op.arrange(1, 2**16 + 3), values=fills.heavy_tail)
    yield Kind("heavy-tail", None, tail, dtypes=FLOATS, backward=False)
    yield Kind("row-of-1m", None, change(shape=op.arrange(1, 2**20)), (), ())
    if not any(each.parameter for each in op.inputs) and len(op.inputs) == 1:
        yield Kind("row-of-16m", None, change(shape=op.arrange(1, 2**24)), (), (), backward=False)
        # The rounding errors of equal terms all lean one way.
        tenths = change(shape=op.arrange(1, 2**24), values=fills.constant(0.1))
        yield Kind("row-of-16m-tenths", None, tenths, (), (), (F32,), backward=False)
    # A 16-bit accumulator stalls on equal terms, where random signs would let it pass for rounding.
    row = change(shape=op.arrange(2, 4096), values=fills.ones)
    yield Kind("row-of-ones", None, row, NARROW, backward=False)
    # The sum overflows float16, though a mean or a norm fits.
    row = change(shape=op.arrange(2, 4096), values=fills.constant(128))
    yield Kind("row-of-128s", None, row, (F16,), dtypes=FLOATS, backward=False)
    for width in (4, 8, 16, 32, 64) if Trait.READS_VALUES in op.traits else ():
        whole_vectors = change(shape=op.arrange(4, width), values=fills.nans)
        quick = (F32,) if width in (4, 16) else ()
        yield Kind(f"nan-at-width-{width}", None, whole_vectors, quick, dtypes=FLOATS, backward=False)
    column = change(shape=op.arrange(4096, 8), upstream=fills.ones)
    yield Kind("many-rows", None, column, (F32,), (F32, *NARROW) if len(op.inputs) > 1 else ())
    yield Kind("rows-past-65535", None, change(shape=op.arrange(2**16 + 1, 3)), (), ())


def _variants(op: Op) -> Iterator[Kind]:
    for name, variant in op.variants.items():
        yield Kind(name, Facet.VARIANT, variant, (F32, BF16))
    for name, variant in op.rare_variants.items():
        yield Kind(name, Facet.VARIANT, variant, (), ())


def _values(op: Op) -> Iterator[Kind]:
    def kind(name: str, fill: fills.Fill, quick: tuple[ElementType, ...], backward: bool = True) -> Kind:
        return Kind(
            name, Facet.VALUES, change(values=fill), quick, dtypes=FLOATS, backward=backward and op.degree > 0
        )

    if Trait.READS_VALUES not in op.traits:
        return
    # Whether a gradient through a special value is NaN or infinite depends on how its formula is written.
    yield kind("nan", fills.nans, (F32, BF16), backward=False)
    yield kind("infinities", fills.infinities, (F32,), backward=False)
    yield kind("signed-zeros", fills.signed_zeros, (F32,), backward=False)
    yield kind("subnormal", fills.subnormal, (F32, F16), backward=False)
    yield kind("huge", fills.huge, (F32, *NARROW))
    yield kind("tiny", fills.tiny, (F32,))
    yield Kind("hundreds", None, change(values=fills.hundreds), dtypes=FLOATS)
    yield Kind(
        "zeros-and-ties", Facet.VALUES, change(values=fills.zeros_and_ties), (F32, BF16), dtypes=FLOATS
    )
    yield Kind("extremes", Facet.VALUES, change(values=fills.extremes), INTEGERS, dtypes=INTEGERS)
    if Trait.ROUNDS in op.traits:
        yield kind("ties", fills.ties, (F32, *NARROW), backward=False)
    if Trait.CENTRES in op.traits:
        yield kind("large-mean", fills.large_mean, (F32, BF16))
        yield kind("small-variance", fills.small_variance, (F32,))
        for name, width in (("constant-rows", 33), ("one-large-element", 1)):
            rows = change(shape=op.arrange(3, width), values=fills.constant(1e6))
            yield Kind(name, None, rows, (F32, BF16), dtypes=FLOATS, backward=False)
    if Trait.UNARY in op.traits:
        for dtype in (*NARROW, *FLOAT8S):
            side = 16**dtype.numpy.itemsize
            patterns = change(shape=(side, side), values=fills.all_patterns, data_dtype=dtype)
            yield Kind("all-patterns", None, patterns, (dtype,), dtypes=(dtype,), backward=False)


def _elements(op: Op) -> Iterator[Kind]:
    if op.traits & (Trait.UNARY | Trait.BINARY | Trait.ELEMENTWISE):
        cycle = change(shape=(BODY_AND_TAIL,), values=fills.awkward, period=PERIOD)
        yield Kind("body-and-tail", None, cycle, dtypes=FLOATS)


def _pairs(op: Op) -> Iterator[Kind]:
    """For an op whose first two inputs meet element by element."""
    if Trait.BINARY not in op.traits:
        return
    quick: tuple[ElementType, ...]
    square = change(shape=(fills.SPECIALS, fills.SPECIALS), values=fills.specials)
    yield Kind("special-pairs", None, square, (F32, BF16, INT32), dtypes=NUMBERS, backward=False)
    for place, operand in enumerate(op.inputs[:2]):
        other = op.inputs[1 - place].name
        for number in fills.SPECIAL_FLOATS:
            dtypes = tuple(each for each in op.dtypes if each in NUMBERS and _may_be(operand, number, each))
            quick = (F32,) if repr(number) in map(repr, map(float, QUICK_SCALARS[place])) else ()
            name = f"{operand.name}-is-{number:g}".replace("--", "-minus-")
            forward = (*quick, INT32) if number == 2 else quick
            scalar = partial(_scalar, operand.name, number)
            yield Kind(name, None, scalar, forward, quick, dtypes, backward=np.isfinite(number).item())
        if INT32 in op.dtypes:
            mixed = change(types={other: INT32}, scalars={operand.name: 0.375})
            yield Kind(f"{operand.name}-is-0.375-with-int32", None, mixed, dtypes=(F32,), backward=False)
        for own, result in PROMOTIONS.items():
            quick = (result,) if (own, place) in ((F16, 1), (INT32, 0), (INT8, 0)) else ()
            if own in op.dtypes:
                mixed = change(types={operand.name: own})
                yield Kind(f"{operand.name}-in-{own}", None, mixed, quick, quick, (result,))


def _may_be(operand: Input, number: float, dtype: ElementType) -> bool:
    with np.errstate(invalid="ignore"):
        held = np.array([number]).astype(dtype.numpy)
        return repr(float((operand.within(held) if operand.within else held)[0])) == repr(number)


def _scalar(name: str, number: float, setup: Setup) -> Setup:
    """The tensor beside it holds every special value, or for a gradient the finite ones among others."""
    setup = replace(setup, scalars={name: int(number) if setup.dtype.is_integer else number})
    if setup.backward:
        return replace(setup, values=fills.zeros_and_ties)
    return replace(setup, shape=(fills.SPECIALS, fills.SPECIALS), values=fills.specials)


def _operands(op: Op) -> Iterator[Kind]:
    if not op.inputs:
        return
    yield Kind("transposed", Facet.VIEW, change(view="transposed"))
    yield Kind("sliced", Facet.VIEW, change(view="sliced"), quick_backward=())
    yield Kind("inputs-unchanged", Facet.CALL, change(reread=True))
    optional = [each.name for each in op.inputs if each.optional]
    for name in optional:
        yield Kind(f"no-{name}".replace("_", "-"), Facet.OPERANDS, change(absent=frozenset({name})))
    if len(optional) > 1:
        yield Kind("no-optional-inputs", Facet.OPERANDS, change(absent=frozenset(optional)))
    fixed = [each for each in op.inputs if isinstance(each.dtype, ElementType) and each.dtype.is_integer]
    varied = [each for each in op.inputs if each.differentiable and not each.scalar and each not in fixed]
    for each in varied if len(varied) > 1 else ():
        name = f"frozen-{each.name}".replace("_", "-")
        yield Kind(name, Facet.OPERANDS, change(frozen=frozenset({each.name})), forward=False)
    if any(each.parameter for each in op.inputs):
        yield Kind("zero-weights", Facet.WEIGHTS, change(weights=fills.zeros))
        yield Kind("float32-weights", Facet.WEIGHTS, change(parameter_dtype=F32), NARROW, (BF16,), NARROW)
