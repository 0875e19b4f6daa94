"""The declaration of an op, from which all its cases are generated."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import TYPE_CHECKING, Any

from opcheck.core import fills
from opcheck.core.bound import Close, Exact
from opcheck.core.choices import OneOf
from opcheck.core.dtypes import FLOATS, Array, ElementType, Shape
from opcheck.core.expectation import Expectation
from opcheck.core.fills import Fill
from opcheck.targets import TARGETS

if TYPE_CHECKING:
    from opcheck.gpu.plans import KernelPlan

Attributes = Mapping[str, Any]
Binding = str | Callable[..., Any]
"""A dotted name, which gets the arguments in order; an expression of them; or a function of them."""


@dataclass(frozen=True)
class Setup:
    """All that sets one call of an op apart from another. A kind of case is a change to it.

    `shape` is that of the first input, and the others follow from it and from `hints`, which unlike
    `attributes` are not passed to the op. `frozen` inputs need no gradient, those in `types` have another
    type than the result, and those in `scalars` are passed as that Python number. With a `period`, every
    tensor repeats itself after so many elements, and the output is held to nothing but doing the same.
    """

    dtype: ElementType
    backward: bool
    shape: Shape
    values: Fill
    attributes: Attributes
    hints: Attributes = field(default_factory=dict)
    data_dtype: ElementType | None = None
    parameter_dtype: ElementType | None = None
    weights: Fill = fills.ordinary
    upstream: Fill = fills.ordinary
    view: str = ""
    absent: frozenset[str] = frozenset()
    frozen: frozenset[str] = frozenset()
    twice: bool = False
    reread: bool = False
    types: Mapping[str, ElementType] = field(default_factory=dict)
    scalars: Mapping[str, float] = field(default_factory=dict)
    period: int = 0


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


def in_one_float(setup: Setup) -> bool:
    """Whether the operands are all tensors of the case's own floating-point type."""
    return setup.dtype in FLOATS and not (setup.scalars or setup.types)


@dataclass(frozen=True)
class Sized:
    """A case of the large or the model tier. With `backward`, it is run in both directions."""

    name: str
    dtype: ElementType
    change: Change
    backward: bool = False


@dataclass(frozen=True)
class Input:
    """A tensor in the type under test, with the case's values, unless it says otherwise.

    A `parameter` is learned: it keeps ordinary values whatever the data holds, and may be float32. `fill`
    gives an input values of its own, and `below` makes it indices under that limit. With `shapes` it is a
    list of tensors, and as a `scalar` it is a Python number. Integers and scalars get no gradient.
    `draw` picks its fill by the setup. `within` gets the finished tensor, and replaces the elements for which
    the op is not defined. An `optional` input is also tried absent.
    """

    name: str
    shape: Callable[[Setup], Shape] = lambda setup: setup.shape
    parameter: bool = False
    optional: bool = False
    dtype: Callable[[Setup], ElementType] | ElementType | None = None
    fill: Fill | None = None
    below: Callable[[Setup], int] | None = None
    differentiable: bool = True
    shapes: Callable[[Setup], Sequence[Shape]] | None = None
    scalar: bool = False
    within: Callable[[Array], Array] | None = None
    draw: Callable[[Setup], Fill] | None = None

    def __post_init__(self) -> None:
        _require_identifier(self.name, "an input's")
        if not callable(self.shape):
            raise TypeError(f"the shape of {self.name} must be a function of the setup")
        if not (self.dtype is None or callable(self.dtype) or isinstance(self.dtype, ElementType)):
            raise TypeError(
                f"the dtype of {self.name} must be a type such as INT64, or a function of the setup"
            )

    def stored(self, setup: Setup) -> ElementType:
        if self.name in setup.types:
            return setup.types[self.name]
        own = self.dtype(setup) if callable(self.dtype) else self.dtype
        if self.parameter:
            return own or setup.parameter_dtype or setup.dtype
        return own if isinstance(self.dtype, ElementType) and own else setup.data_dtype or own or setup.dtype

    def values(self, setup: Setup) -> Fill:
        if self.draw:
            return self.draw(setup)
        if self.below:
            return fills.below(self.below(setup))
        if self.fill or self.parameter:
            return self.fill or setup.weights
        # NaNs, ties and extremes are made for the type under test, or for another float.
        stored = self.stored(setup)
        follows = stored is setup.dtype or (stored in FLOATS and setup.dtype in FLOATS)
        return setup.values if follows else fills.ordinary

    def tensors(self, setup: Setup) -> dict[str, Shape]:
        """The shape of each, by its name. Those of a list are numbered, as `xs.0`."""
        if self.scalar or self.name in setup.absent or self.name in setup.scalars:
            return {}
        if self.shapes:
            return {f"{self.name}.{at}": shape for at, shape in enumerate(self.shapes(setup))}
        return {self.name: self.shape(setup)}


class Trait(Flag):
    """What an op does, which decides the kinds of case that fit it."""

    NONE = 0
    READS_VALUES = auto()
    """Adds NaN, infinities, signed zeros, ties, subnormal, tiny and huge values, and an integer's whole
    range.
    """
    ROUNDS = auto()
    """Adds ties of rounding."""
    REDUCES = auto()
    """Adds long rows, many rows, rows of one value, and NaN in rows of whole vectors."""
    CENTRES = auto()
    """Adds a large mean, a small variance, and rows of one large value."""
    UNARY = auto()
    """Adds what ELEMENTWISE does, and every input of a 16-bit or 8-bit float."""
    AUTOCASTS = auto()
    """Adds no case. In the mode `amp` the op may compute in 16 bits."""
    AVERAGES = auto()
    """Adds no case. A result over several slabs is their mean."""
    ELEMENTWISE = auto()
    """Adds the same special values in a vector loop's body and in its tail, which must agree."""
    BINARY = auto()
    """Adds what ELEMENTWISE does. Its first two inputs also get every pair of special values, a Python number
    on either side, and mixed types.
    """


@dataclass(frozen=True)
class Op:
    """The oracles take the widened inputs and the attributes by name; `backward` also takes `upstream`.

    `variants` are the op's own kinds of case. `rare_variants` run only in the full tier, and `main_variants`,
    the forms that models call, in every type and direction. `derive` adds attributes that follow from the
    setup. `arrange` lays out a number of rows of some width, `accepts` says whether a setup is a valid call,
    and `output` gives the shape and type of the upstream gradient; with None, the forward oracle is asked.

    `shape` and `values` are those of the case `basic`. `degree` is the highest power of an element that a
    kernel holds, so that the cases `huge` and `tiny` do not overflow it.

    It is tested in `dtypes`. `outputs` names what a framework returns as a tuple, and "out.*" a list of any
    length; gradients are those of the first. `bindings` say how each built-in target calls it.

    `kernels` plans it on a GPU. `large` and `model` are its cases in those tiers, and `timed` changes the
    setup at which its speed is taken. The inputs in `absent` are left out unless a variant brings them in.

    Where an op has gained arguments since adapters were written for it, `plain` tells the calls that they
    know. The others go only to an adapter that sets ALL_ARGUMENTS.
    """

    name: str
    inputs: tuple[Input, ...]
    forward: Callable[..., Mapping[str, Expectation]]
    backward: Callable[..., Mapping[str, Close | Exact | OneOf]] | None = None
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
    output: Callable[[Setup], tuple[Shape, ElementType]] | None = lambda setup: (setup.shape, setup.dtype)
    main_variants: Mapping[str, Change] = field(default_factory=dict)
    dtypes: tuple[ElementType, ...] = FLOATS
    outputs: tuple[str, ...] = ("out",)
    bindings: Mapping[str, Binding] = field(default_factory=dict)
    kernels: "KernelPlan | None" = None
    large: Sequence[Sized] = ()
    model: Sequence[Sized] = ()
    timed: Change = lambda setup: setup
    absent: frozenset[str] = frozenset()
    plain: Callable[[Setup], bool] = lambda setup: True

    def __post_init__(self) -> None:
        _require_identifier(self.name, "an op's")
        if not (
            isinstance(self.inputs, tuple | list) and all(isinstance(each, Input) for each in self.inputs)
        ):
            raise TypeError(f"the inputs of {self.name} must be a tuple of Input")
        if not (self.dtypes and all(isinstance(each, ElementType) for each in self.dtypes)):
            raise TypeError(f"the dtypes of {self.name} must be types: F32, INT64 and the like")
        if unknown := set(self.bindings) - set(TARGETS):
            raise ValueError(f"{min(unknown)!r} is no built-in target; its adapter needs op_{self.name}()")
        for name in (*self.variants, *self.rare_variants, *self.main_variants):
            if not re.fullmatch(r"[\w.=-]{1,60}", name, re.ASCII):
                raise ValueError(f"a variant's name takes ASCII letters, digits and . = _ -, unlike {name!r}")

    def setup(self, dtype: ElementType, backward: bool = False) -> Setup:
        """That of its case `basic`."""
        return Setup(dtype, backward, self.shape, self.values, self.attributes, absent=self.absent)


def _require_identifier(name: str, whose: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w{0,59}", name, re.ASCII):
        raise ValueError(f"{whose} name takes ASCII letters, digits and _, unlike {name!r}")
