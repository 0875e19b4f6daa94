"""How an op is put together from the reference kernels. Its entry names one of these as `kernels`."""

import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, ClassVar

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32, Shape
from opcheck.core.op import Op, Trait
from opcheck.gpu import elementwise, grids
from opcheck.gpu.candidates import Candidate, candidates
from opcheck.gpu.catalogue import DTYPES, kernel
from opcheck.gpu.elementwise import converted
from opcheck.gpu.expected import Expected
from opcheck.gpu.program import Argument, Buffer, Grid, Program
from opcheck.gpu.softmax import softmax, softmax_scales
from opcheck.gpu.sums import Term, rounded, sum_axis

Buffers = Mapping[str, Buffer]
Trial = tuple[str, dict[str, Any]]
"""The name of a case of the self-test, and its changes to the op's basic one."""

# Each in vectors and in scalars: within a wave, over several waves, and too long for a block.
ROWS = ((37, 64), (5, 33), (7, 2568), (3, 769), (2, 32776), (2, 16387))


def trial(shape: Shape, suffix: str = "", **changes: Any) -> Trial:
    return "x".join(map(str, shape)) + suffix, {"shape": shape, **changes}


class KernelPlan:
    """For an op of one output. Its backward pass is plain code in float32, unless it `is_fast_backward`.

    It knows these `attributes` and no others. The inputs in `indices` are int64, and the rest are floats.
    """

    is_fast_backward = False
    attributes: ClassVar[Set[str]] = frozenset()
    indices: ClassVar[Set[str]] = frozenset()

    def covers(self, case: Case) -> bool:
        """Of a case that reference.covers() has found to be of the kernels' types and attributes."""
        return len({each.blank.stored for each in case.operands() if each.name not in self.indices}) <= 1

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        raise NotImplementedError

    def expected(self, program: Program, case: Case, inputs: Buffers) -> Expected:
        """From inputs in float32. By default the output is exact."""
        return Expected(converted(program, self.forward(program, case, inputs), F32))

    def gradient(self, program: Program, case: Case, inputs: Buffers, wanted: str) -> Expected:
        """Of the input `wanted`, from inputs in float32."""
        raise NotImplementedError

    def trials(self, op: Op) -> Iterator[Trial]:
        yield trial(op.arrange(3, 769))

    def candidates(self, backward: bool) -> tuple[Candidate, ...]:
        """The ways to launch it among which the tuner chooses, if there is more than one."""
        return ()

    def tensors_moved(self, case: Case) -> int:
        """Of the case's shape: each such input is read, and then an output or their gradients are written."""
        read = sum(each.shape == case.setup.shape for each in case.operands())
        return 2 * read - 1 if case.setup.backward else read + 1

    def compute(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        if not case.setup.backward:
            return {"out": self.forward(program, case, inputs)}
        wide = {name: converted(program, each, F32) for name, each in inputs.items()}
        return {
            f"{name}.grad": converted(
                program, self.gradient(program, case, wide, name).value, inputs[name].dtype
            )
            for name in case.differentiated
        }

    def expect(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Expected]:
        if not case.setup.backward:
            return {"out": self.expected(program, case, inputs)}
        return {f"{name}.grad": self.gradient(program, case, inputs, name) for name in case.differentiated}


class FastPlan(KernelPlan):
    """Both directions are written for speed, in every type. The same kernels, in float32, are the judges."""

    is_fast_backward = True

    def backward(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        """The gradients by their inputs' names. What a forward pass would have saved is made in `before`."""
        raise NotImplementedError

    def scales(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Buffer]:
        """The S of each output of the case's direction, from inputs in float32."""
        raise NotImplementedError

    def compute(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        if not case.setup.backward:
            return super().compute(program, case, inputs, before)
        gradients = self.backward(program, case, inputs, before)
        return {f"{name}.grad": gradients[name] for name in case.differentiated}

    def expect(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Expected]:
        values, scales = self.compute(program, case, inputs, program), self.scales(program, case, inputs)
        return {name: Expected(value, scales[name]) for name, value in values.items()}


class Fill(KernelPlan):
    attributes = frozenset({"shape", "value", "dtype"})

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return elementwise.fill(
            program, case.setup.dtype, math.prod(case.setup.shape), case.attributes["value"]
        )

    def expected(self, program: Program, case: Case, inputs: Buffers) -> Expected:
        return Expected(elementwise.fill(program, F32, math.prod(case.setup.shape), case.attributes["value"]))


class Cast(KernelPlan):
    attributes = frozenset({"dtype"})

    def covers(self, case: Case) -> bool:
        return case.attributes["dtype"] in DTYPES

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return elementwise.cast(program, inputs["x"], case.attributes["dtype"])

    def expected(self, program: Program, case: Case, inputs: Buffers) -> Expected:
        return Expected(inputs["x"])

    def gradient(self, program: Program, case: Case, inputs: Buffers, wanted: str) -> Expected:
        return Expected(inputs[UPSTREAM])

    def trials(self, op: Op) -> Iterator[Trial]:
        yield from super().trials(op)
        yield from (trial((3, 769), f"-from-{source}", hints={"partner": source}) for source in DTYPES)


@dataclass(frozen=True)
class Unary(KernelPlan):
    """`function` is one of elementwise.FUNCTIONS."""

    function: str

    attributes = frozenset({"eps"})

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return elementwise.unary(program, self.function, inputs["x"], case.attributes.get("eps"))

    def expected(self, program: Program, case: Case, inputs: Buffers) -> Expected:
        x, out = inputs["x"], self.forward(program, case, inputs)
        scale, function = Buffer.new(F32, x.count), elementwise.FUNCTIONS.index(self.function)
        program.launch(kernel("unary_scales", F32), *grids.flat(x.count), x, out, scale, function)
        return Expected(out, scale)

    def gradient(self, program: Program, case: Case, inputs: Buffers, wanted: str) -> Expected:
        x, limits = inputs["x"], elementwise.limits(case.attributes.get("eps"))
        operands = (inputs[UPSTREAM], x, elementwise.FUNCTIONS.index(self.function), *limits)
        return _gradient(program, "unary_gradient", x, *grids.flat(x.count), *operands)

    def trials(self, op: Op) -> Iterator[Trial]:
        yield from super().trials(op)
        if "eps" in op.attributes:
            yield "clamped", {"attributes": {"eps": 0.125}}


@dataclass(frozen=True)
class Binary(KernelPlan):
    """`function` is add, multiply, or one of elementwise.RELATIONS. Nothing is broadcast."""

    function: str

    def covers(self, case: Case) -> bool:
        return super().covers(case) and all(each.shape == case.setup.shape for each in case.operands())

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return elementwise.binary(program, self.function, inputs["x"], inputs["y"])

    def gradient(self, program: Program, case: Case, inputs: Buffers, wanted: str) -> Expected:
        other = inputs["y" if wanted == "x" else "x"] if self.function == "multiply" else None
        return _product(program, inputs, other, 1.0)


@dataclass(frozen=True)
class Sum(KernelPlan):
    """Of values or their squares, over the one `axis` or else all. Backward, that must be the last."""

    term: Term = Term.VALUE

    attributes = frozenset({"axis", "keepdim"})

    def covers(self, case: Case) -> bool:
        axes = (None, -1, len(case.setup.shape) - 1)
        return super().covers(case) and (not case.setup.backward or case.attributes.get("axis") in axes)

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return reduce(program, case, inputs["x"], self.term)

    def expected(self, program: Program, case: Case, inputs: Buffers) -> Expected:
        out = self.forward(program, case, inputs)
        squares = self.term is Term.SQUARE
        return Expected(out, out if squares else reduce(program, case, inputs["x"], Term.MAGNITUDE))

    def gradient(self, program: Program, case: Case, inputs: Buffers, wanted: str) -> Expected:
        share = inputs[UPSTREAM].count / inputs["x"].count if Trait.AVERAGES in case.op.traits else 1.0
        if self.term is Term.SQUARE:
            return _product(program, inputs, inputs["x"], 2 * share)
        return _product(program, inputs, None, share)

    def trials(self, op: Op) -> Iterator[Trial]:
        if self.term is Term.SQUARE or Trait.AVERAGES in op.traits:  # a plain sum's kernels serve these
            yield from super().trials(op)
            return
        yield from map(trial, ROWS)
        yield from (trial(shape, "-down", attributes={"axis": 0}) for shape in ((1031, 8), (9, 33)))


@dataclass(frozen=True)
class Softmax(FastPlan):
    """Over the last axis. `negligible` is the least S of a probability."""

    negligible: float

    attributes = frozenset({"axis"})

    def covers(self, case: Case) -> bool:
        rank = len(case.setup.shape)
        return super().covers(case) and rank > 0 and case.attributes["axis"] in (-1, rank - 1)

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return softmax(program, inputs["x"], case.setup.shape[-1])

    def backward(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        return {"x": softmax(program, inputs["x"], case.setup.shape[-1], inputs[UPSTREAM])}

    def scales(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Buffer]:
        scales = softmax_scales(
            program, inputs["x"], case.setup.shape[-1], self.negligible, inputs.get(UPSTREAM)
        )
        return {"out": scales, "x.grad": scales}

    def candidates(self, backward: bool) -> tuple[Candidate, ...]:
        return candidates(backward, resident=False)

    def trials(self, op: Op) -> Iterator[Trial]:
        return map(trial, ROWS)


def reduce(program: Program, case: Case, x: Buffer, term: Term) -> Buffer:
    shape, axis = case.setup.shape, case.attributes.get("axis")
    outer, length = (1, x.count) if axis is None else (math.prod(shape[:axis]), shape[axis])
    sums = sum_axis(program, x, outer, length, x.count // (outer * length), term)
    return rounded(program, sums, x.dtype, divisor=length if Trait.AVERAGES in case.op.traits else 1)


def _product(program: Program, inputs: Buffers, other: Buffer | None, factor: float) -> Expected:
    x, upstream = inputs["x"], inputs[UPSTREAM]
    operands = (upstream, x.count // upstream.count, other, factor)
    return _gradient(program, "product_gradient", x, *grids.flat(x.count), *operands)


def _gradient(program: Program, name: str, x: Buffer, grid: Grid, *operands: Argument) -> Expected:
    written = Expected(Buffer.new(F32, x.count), Buffer.new(F32, x.count))
    program.launch(kernel(name, F32), grid, *operands, *written)
    return written
