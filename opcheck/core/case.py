"""One case: an op, a setup, and the inputs that follow from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from opcheck.core.dtypes import BF16, Array, DType, Shape, widen
from opcheck.core.expectation import Expectation
from opcheck.core.fills import Blank, Fill
from opcheck.core.op import Input, Op, Setup
from opcheck.core.stream import Stream

UPSTREAM = "upstream"


@dataclass(frozen=True)
class Operand:
    """A tensor that a case passes, described well enough to be made anywhere."""

    name: str
    shape: Shape
    fill: Fill
    blank: Blank
    view: str

    def make(self) -> Array:
        with np.errstate(all="ignore"):
            values, stored = self.fill(self.blank), self.blank.stored
            # Whether ml_dtypes rounds from float64 in one step or two depends on its version.
            if stored is BF16 and values.dtype == np.float64:
                values = stored.round(values)
            return values.astype(stored.numpy, copy=False).reshape(self.shape)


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
    def attributes(self) -> dict[str, Any]:
        attributes = {**self.setup.attributes, **self.op.derive(self.setup)}
        if "seed" in attributes:
            attributes["seed"] = self._stream("seed").key % 2**31
        return attributes

    @property
    def differentiated(self) -> list[str]:
        """The inputs whose gradients are asked for."""
        left_out = self.setup.absent | self.setup.frozen
        return [each.name for each in self.op.inputs if self.setup.backward and each.name not in left_out]

    def operands(self) -> list[Operand]:
        setup = self.setup
        operands = [self._input(each) for each in self.op.inputs if each.name not in setup.absent]
        if setup.backward:
            operands.append(self._operand(UPSTREAM, *self.op.output(setup), setup.upstream, setup.view))
        return operands

    def arrays(self) -> dict[str, Array]:
        return {operand.name: operand.make() for operand in self.operands()}

    def expect(self, arrays: Mapping[str, Array]) -> Mapping[str, Expectation]:
        """Ask the oracle. Gradients are named after their inputs, as `x.grad`."""
        with np.errstate(all="ignore"):
            inputs = dict.fromkeys(self.setup.absent) | {name: widen(each) for name, each in arrays.items()}
            if not (self.setup.backward and self.op.backward):
                return self.op.forward(**inputs, **self.attributes)
            gradients = self.op.backward(**inputs, **self.attributes)
        # To autograd, no gradient is a way of saying zero.
        return {
            f"{name}.grad": replace(gradients[name], optional=not gradients[name].value.any())
            for name in self.differentiated
        }

    def _input(self, declared: Input) -> Operand:
        setup, shape = self.setup, declared.shape(self.setup)
        if declared.parameter:
            dtype = declared.dtype(setup) if declared.dtype else setup.parameter_dtype or setup.dtype
            return self._operand(declared.name, shape, dtype, setup.weights, setup.view)
        dtype = setup.data_dtype or (declared.dtype(setup) if declared.dtype else setup.dtype)
        return self._operand(declared.name, shape, dtype, setup.values, setup.view)

    def _operand(self, name: str, shape: Shape, stored: DType, fill: Fill, view: str) -> Operand:
        # A chain rule applied step by step squares what the forward pass held.
        degree = self.op.degree * (2 if self.setup.backward else 1)
        blank = Blank(self._stream(name), math.prod(shape), self.setup.dtype, stored, degree)
        return Operand(name, shape, fill, blank, view if shape else "")

    def _stream(self, name: str) -> Stream:
        return Stream.named(f"{self.seed}:{self.id}:{name}")
