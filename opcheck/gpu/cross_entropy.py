"""Cross-entropy with integer labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.core.op import Op
from opcheck.gpu import elementwise, grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.plans import Buffers, FastPlan, Trial, trial
from opcheck.gpu.program import Argument, Buffer, Program, widest_vector
from opcheck.gpu.softmax import row_states
from opcheck.gpu.sums import rounded, sum_axis

NO_LABEL = -(2**63)


class Gathered(NamedTuple):
    """The arguments with which the kernels that follow the first reading of the logits begin."""

    x: Buffer
    targets: Argument
    rows: Buffer
    divisor: Buffer | None


@dataclass(frozen=True)
class CrossEntropy(FastPlan):
    """`negligible` is the least S of a probability."""

    negligible: float

    attributes = frozenset({"reduction", "ignore_index", "label_smoothing"})
    indices = frozenset({"labels"})

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        dtype, losses = inputs["x"].dtype, Buffer.new(F32, inputs["labels"].count)
        gathered = _gather(program, case, inputs)
        program.launch(kernel("row_losses", dtype), *grids.flat(losses.count), *gathered, losses)
        return _reduced(program, case, losses, dtype)

    def backward(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        x, gradient, classes = inputs["x"], inputs["x"].twin(), case.setup.shape[-1]
        gathered, vector = _gather(before, case, inputs), widest_vector(classes, x, inputs.get("weight"))
        tiling = grids.along(x.count // classes, classes, vector, grids.MAP_STEPS)
        variant = kernel("cross_entropy_backward", x.dtype, vector)
        program.launch(variant, *tiling, *gathered, inputs[UPSTREAM], _stride(case), gradient)
        return {"x": gradient}

    def scales(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Buffer]:
        rows, upstream = inputs["labels"].count, inputs.get(UPSTREAM)
        scales = inputs["x"].twin() if upstream else Buffer.new(F32, rows)
        operands = (*_gather(program, case, inputs), upstream, _stride(case), self.negligible, scales)
        grid = grids.block_each(program.target, rows, case.setup.shape[-1])
        program.launch(kernel("cross_entropy_scales", F32), grid, *operands)
        return {"x.grad": scales} if upstream else {"out": _reduced(program, case, scales, F32)}

    def tensors_moved(self, case: Case) -> int:
        return 1 + case.setup.backward

    def trials(self, op: Op) -> Iterator[Trial]:
        yield trial((2, 8195))
        for shape, reduction in (((37, 64), "mean"), ((9, 33), "sum")):
            attributes = {"reduction": reduction, "ignore_index": -100, "label_smoothing": 0.125}
            yield trial(shape, f"-{reduction}", attributes=attributes, absent=frozenset())


def _gather(program: Program, case: Case, inputs: Buffers) -> Gathered:
    x, labels, weight = inputs["x"], inputs["labels"], inputs.get("weight")
    classes, attributes = case.setup.shape[-1], case.attributes
    ignored = NO_LABEL if attributes["ignore_index"] is None else attributes["ignore_index"]
    targets = (labels, weight, ignored, classes, float(attributes["label_smoothing"]))
    vector = widest_vector(classes, x, weight)
    rows = row_states(program, "logit_sums", "Logits", classes, vector, x, targets)
    if attributes["reduction"] != "mean":
        return Gathered(x, targets, rows, None)
    weights = Buffer.new(F32, labels.count)
    program.launch(kernel("label_weights", x.dtype), *grids.flat(labels.count), targets, weights)
    return Gathered(x, targets, rows, sum_axis(program, weights, 1, labels.count, 1))


def _reduced(program: Program, case: Case, by_row: Buffer, dtype: str) -> Buffer:
    if _stride(case):
        return elementwise.converted(program, by_row, dtype)
    return rounded(program, sum_axis(program, by_row, 1, by_row.count, 1), dtype)


def _stride(case: Case) -> int:
    """From one row's loss to the next."""
    return int(case.attributes["reduction"] == "none")
