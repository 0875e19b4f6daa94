"""The kinds of case. Each is generated for every op that it fits."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from opcheck.core import fills
from opcheck.core.dtypes import ALL_TYPES, BF16, F16, F32, FLOAT8S, FLOATS, INTEGERS, ElementType
from opcheck.core.op import Change, Op, Trait, change

EVERY = FLOATS
NARROW = (F16, BF16)

# Around 128-bit vectors, waves of 32 and 64, and blocks; then the hidden sizes of real models.
BOUNDARIES = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)
MODEL_WIDTHS = (768, 1280, 1536, 2560, 3072, 5120, 7168, 8192)
WIDTHS = sorted({size + step for size in BOUNDARIES for step in (-1, 0, 1)} | {1, 2, 769, *MODEL_WIDTHS})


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
    # A 16-bit accumulator stalls on equal terms, where random signs would let it pass for rounding.
    row = change(shape=op.arrange(2, 4096), values=fills.ones)
    yield Kind("row-of-ones", None, row, NARROW, backward=False)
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
    yield Kind("extremes", Facet.VALUES, change(values=fills.extremes), INTEGERS, dtypes=INTEGERS)
    if Trait.ROUNDS in op.traits:
        yield kind("ties", fills.ties, (F32, *NARROW), backward=False)
    if Trait.CENTRES in op.traits:
        yield kind("large-mean", fills.large_mean, (F32, BF16))
        yield kind("small-variance", fills.small_variance, (F32,))
    if Trait.UNARY in op.traits:
        for dtype in (*NARROW, *FLOAT8S):
            side = 16**dtype.numpy.itemsize
            patterns = change(shape=(side, side), values=fills.all_patterns, data_dtype=dtype)
            yield Kind("all-patterns", None, patterns, (dtype,), dtypes=(dtype,), backward=False)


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
