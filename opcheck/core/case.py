"""One case: an op, a setup, and the inputs that follow from them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Close
from opcheck.core.choices import Periodic
from opcheck.core.dtypes import BOOL, COMPLEXES, UINT8, Array, ElementType, Shape, widen_exactly
from opcheck.core.expectation import Expectation
from opcheck.core.fills import Blank, Fill
from opcheck.core.forms import shape_of
from opcheck.core.op import Input, Op, Setup
from opcheck.core.stream import Stream
from opcheck.running.harness.arguments import first_output, grouped
from opcheck.running.harness.wire import CARRIERS

UPSTREAM = "upstream"
# Ordinary values, about 1 in size, become integers that an int8 holds.
INTEGER_SPREAD = 16


@dataclass(frozen=True)
class Operand:
    """A tensor that a case passes, described well enough to be made anywhere."""

    name: str
    shape: Shape
    fill: Fill
    blank: Blank
    view: str
    within: Callable[[Array], Array] | None = None

    def make(self) -> Array:
        with np.errstate(all="ignore"):
            values, stored = self.fill(self.blank), self.blank.stored
            if values.dtype == np.float64:
                values = self._from_real(values)
            tensor = values.astype(stored.numpy, copy=False).reshape(self.shape)
            return np.asarray(self.within(tensor), stored.numpy) if self.within else tensor

    def _from_real(self, values: Array) -> Array:
        blank, stored = self.blank, self.blank.stored
        if stored in COMPLEXES:
            return np.asarray(
                values + 1j * self.fill(replace(blank, stream=Stream(blank.stream.key ^ 1 << 63)))
            )
        if stored is BOOL:
            return values > 0.25
        if stored.is_integer:
            return np.asarray(np.rint((np.abs(values) if stored is UINT8 else values) * INTEGER_SPREAD))
        # Whether ml_dtypes rounds from float64 in one step or two depends on its version.
        return stored.round(values) if stored in CARRIERS else values


@dataclass(frozen=True)
class Case:
    op: Op
    name: str
    setup: Setup
    seed: int = 0

    @property
    def id(self) -> str:
        direction = "backward" if self.setup.backward else "forward"
        return f"{self.op.name}/{direction}/{self.setup.dtype}/{self.name}"

    @property
    def shape(self) -> Shape:
        return self.setup.shape

    @property
    def attributes(self) -> dict[str, Any]:
        attributes = {**self.setup.attributes, **self.op.derive(self.setup)}
        if "seed" in attributes:
            attributes["seed"] = self._stream("seed").key % 2**31
        for each in self.op.inputs:
            if each.scalar and each.name not in self.setup.absent:
                attributes[each.name] = self._input(each, each.name, ()).make().real.item()
        return attributes | dict(self.setup.scalars)

    @property
    def differentiated(self) -> list[str]:
        """The tensors whose gradients are asked for."""
        setup = self.setup
        return [
            name
            for each in (self.op.inputs if setup.backward else ())
            if each.differentiable and each.name not in setup.frozen and each.stored(setup).is_differentiable
            for name in each.tensors(setup)
        ]

    @property
    def lists(self) -> list[str]:
        """The inputs that are passed as lists of tensors."""
        return [each.name for each in self.op.inputs if each.shapes and each.name not in self.setup.absent]

    def operands(self) -> list[Operand]:
        setup = self.setup
        operands = [
            self._input(each, *tensor) for each in self.op.inputs for tensor in each.tensors(setup).items()
        ]
        if setup.backward:
            shape, dtype = self.op.output(setup) if self.op.output else self._output_for(operands)
            operands.append(self._operand(UPSTREAM, shape, dtype, setup.upstream, setup.view))
        return operands

    def arrays(self) -> dict[str, Array]:
        return {operand.name: operand.make() for operand in self.operands()}

    def expect(self, arrays: Mapping[str, Array]) -> Mapping[str, Expectation]:
        """Ask the oracle. Gradients are named after their inputs, as `x.grad` and `xs.0.grad`."""
        expected: dict[str, Any]
        with np.errstate(all="ignore"):
            if self.setup.backward and self.op.backward:
                gradients = self.op.backward(**self._arguments(arrays))
                expected = {f"{name}.grad": _as_gradient(gradients[name]) for name in self.differentiated}
            else:
                expected = dict(self.op.forward(**self._arguments(arrays)))
        if period := self.setup.period:
            return {name: Periodic(each, period, each.optional) for name, each in expected.items()}
        return expected

    def _arguments(self, arrays: Mapping[str, Array]) -> dict[str, Any]:
        widened = {name: widen_exactly(each) for name, each in arrays.items()}
        return dict.fromkeys(self.setup.absent) | grouped(widened, self.lists) | self.attributes

    def _output_for(self, inputs: list[Operand]) -> tuple[Shape, ElementType]:
        with np.errstate(all="ignore"):
            outputs = self.op.forward(**self._arguments({each.name: each.make() for each in inputs}))
        return shape_of(outputs[first_output(self.op.outputs)]), self.setup.dtype

    def _input(self, declared: Input, name: str, shape: Shape) -> Operand:
        setup = self.setup
        operand = self._operand(name, shape, declared.stored(setup), declared.values(setup), setup.view)
        return replace(operand, within=declared.within) if declared.within else operand

    def _operand(self, name: str, shape: Shape, stored: ElementType, fill: Fill, view: str) -> Operand:
        setup = self.setup
        # A chain rule applied step by step squares what the forward pass held.
        degree = self.op.degree * (2 if setup.backward else 1)
        position = next((at for at, each in enumerate(self.op.inputs) if each.name == name), 0)
        blank = Blank(self._stream(name), math.prod(shape), setup.dtype, stored, degree, position)
        fill = fills.periodic(fill, setup.period) if setup.period else fill
        return Operand(name, shape, fill, blank, view if shape else "")

    def _stream(self, name: str) -> Stream:
        return Stream.named(f"{self.seed}:{self.id}:{name}")


def _as_gradient(expected: Any) -> Any:
    # Whether one that is not finite comes out NaN, infinite or 0 depends on how its formula is written.
    if isinstance(expected, Close) and not (finite := np.isfinite(expected.value)).all():
        expected = replace(expected, leeway=np.where(finite, expected.leeway, np.inf))
    # To autograd, no gradient is a way of saying zero.
    return replace(expected, optional=not expected.value.any())
