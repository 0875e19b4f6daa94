"""The declaration of an op, from which all its cases are generated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import Any

from opcheck.core import fills
from opcheck.core.bound import Close, Exact
from opcheck.core.dtypes import DType, Shape
from opcheck.core.expectation import Expectation
from opcheck.core.fills import Fill

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class Setup:
    """All that sets one call of an op apart from another. A kind of case is a change to it.

    `shape` is that of the first input, and the others follow from it and from `hints`, which unlike
    `attributes` are not passed to the op. `frozen` inputs need no gradient.
    """

    dtype: DType
    backward: bool
    shape: Shape
    values: Fill
    attributes: Attributes
    hints: Attributes = field(default_factory=dict)
    data_dtype: DType | None = None
    parameter_dtype: DType | None = None
    weights: Fill = fills.ordinary
    upstream: Fill = fills.ordinary
    view: str = ""
    absent: frozenset[str] = frozenset()
    frozen: frozenset[str] = frozenset()
    twice: bool = False
    reread: bool = False


Change = Callable[[Setup], Setup]


def change(*, attributes: Attributes | None = None, hints: Attributes | None = None, **fields: Any) -> Change:
    """Replace `fields` of a setup, and add to its attributes and hints."""
    return lambda setup: replace(
        setup,
        attributes={**setup.attributes, **(attributes or {})},
        hints={**setup.hints, **(hints or {})},
        **fields,
    )


def without(*names: str) -> Change:
    """Leave these inputs out, beside any that are absent already."""
    return lambda setup: replace(setup, absent=setup.absent | set(names))


@dataclass(frozen=True)
class Input:
    """A `parameter` is learned: it keeps ordinary values whatever the data holds, and may be float32."""

    name: str
    shape: Callable[[Setup], Shape] = lambda setup: setup.shape
    parameter: bool = False
    optional: bool = False
    dtype: Callable[[Setup], DType] | None = None


class Trait(Flag):
    """What an op does, which decides the kinds of case that fit it."""

    NONE = 0
    READS_VALUES = auto()
    ROUNDS = auto()
    REDUCES = auto()
    CENTRES = auto()
    UNARY = auto()
    AUTOCASTS = auto()


@dataclass(frozen=True)
class Op:
    """The oracles take the inputs in float64 and the attributes by name; `backward` also takes `upstream`.

    `variants` are the op's own kinds of case. `rare_variants` run only in the full tier, and `main_variants`,
    the forms that models call, in every type and direction. `derive` adds attributes that follow from the
    setup. `arrange` lays out a number of rows of some width, `accepts` says whether a setup is a valid call,
    and `output` gives the shape and type of the upstream gradient.
    """

    name: str
    inputs: tuple[Input, ...]
    forward: Callable[..., Mapping[str, Expectation]]
    backward: Callable[..., Mapping[str, Close | Exact]] | None = None
    traits: Trait = Trait.READS_VALUES
    degree: int = 0
    shape: Shape = (4, 33)
    values: Fill = fills.ordinary
    attributes: Attributes = field(default_factory=dict)
    variants: Mapping[str, Change] = field(default_factory=dict)
    rare_variants: Mapping[str, Change] = field(default_factory=dict)
    derive: Callable[[Setup], Attributes] = lambda setup: {}
    arrange: Callable[[int, int], Shape] = lambda rows, width: (rows, width)
    accepts: Callable[[Setup], bool] = lambda setup: True
    output: Callable[[Setup], tuple[Shape, DType]] = lambda setup: (setup.shape, setup.dtype)
    main_variants: Mapping[str, Change] = field(default_factory=dict)
