"""The plans of the norms, whose kernels have several outputs and a backward pass of their own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from opcheck.core import fills
from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.core.op import Op
from opcheck.gpu import elementwise, grids, group_norm, norms
from opcheck.gpu.candidates import Candidate, candidates
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.expected import Expected
from opcheck.gpu.plans import ROWS, Buffers, KernelPlan, Trial, trial
from opcheck.gpu.program import Buffer, Program
from opcheck.gpu.sums import Term, fold, rounded, sum_axis

IMAGES = ((3, 8, 264), (2, 6, 11), (1, 48, 523))


@dataclass(frozen=True)
class Norm(KernelPlan):
    """Layer norm, or without `centre` RMS norm. One that is `fused` normalizes a sum, which S allows for."""

    centre: bool = True
    fused: bool = False

    is_fast_backward = True
    attributes = frozenset({"axis", "eps", "residual_alpha", "quant_scale", "dropout", "training"})

    def compute(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        return normalize(program, case, inputs, before)[0]

    def expect(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Expected]:
        return _expect(program, case, inputs, self.fused)

    def candidates(self, backward: bool) -> tuple[Candidate, ...]:
        return candidates(backward)

    def tensors_moved(self, case: Case) -> int:
        """With a residual, the sum is an output too."""
        has_sum = not case.setup.backward and any(each.name == "residual" for each in case.operands())
        return super().tensors_moved(case) + has_sum

    def described(self, case: Case, inputs: Buffers) -> norms.Norm | group_norm.GroupNorm:
        attributes = case.attributes
        return norms.Norm(
            inputs["x"],
            width=math.prod(case.setup.shape[attributes.get("axis", -1) :]),
            centre=self.centre,
            eps=attributes["eps"],
            weight=inputs.get("weight"),
            bias=inputs.get("bias"),
            residual=inputs.get("residual"),
            input_bias=inputs.get("input_bias"),
            residual_alpha=attributes.get("residual_alpha", 1.0),
            quant_scale=attributes.get("quant_scale"),
        )

    def trials(self, op: Op) -> Iterator[Trial]:
        # Plain layer norm and fused RMS norm between them launch every path.
        yield from map(trial, ROWS) if self.centre != self.fused else super().trials(op)
        yield "large-mean", {"values": fills.large_mean}
        if self.centre and "quant_scale" in op.attributes:
            yield trial((3, 72), "-scaled", attributes={"residual_alpha": 1.75})
            for shape in ((3, 72), (1, 8195)):
                yield trial(shape, "-int8", attributes={"quant_scale": 63.5})


class GroupNorm(Norm):
    attributes = frozenset({"groups", "channels_last", "eps"})

    def candidates(self, backward: bool) -> tuple[Candidate, ...]:
        return ()

    def described(self, case: Case, inputs: Buffers) -> norms.Norm | group_norm.GroupNorm:
        shape, attributes = case.setup.shape, case.attributes
        last = attributes["channels_last"]
        sizes = (shape[0], shape[-1 if last else 1], attributes["groups"])
        return group_norm.GroupNorm(
            inputs["x"], *sizes, last, attributes["eps"], inputs.get("weight"), inputs.get("bias")
        )

    def trials(self, op: Op) -> Iterator[Trial]:
        for batch, channels, positions in IMAGES:
            yield trial((batch, channels, positions))
            yield trial((batch, positions, channels), "-last", attributes={"channels_last": True})
        yield "large-mean", {"values": fills.large_mean}


def norm_of(case: Case, inputs: Buffers) -> norms.Norm | group_norm.GroupNorm:
    assert isinstance(case.op.kernels, Norm), "only a norm"
    return case.op.kernels.described(case, inputs)


def normalize(
    program: Program, case: Case, inputs: Buffers, before: Program
) -> tuple[dict[str, Buffer], norms.Statistics]:
    norm, upstream = norm_of(case, inputs), inputs.get(UPSTREAM)
    first = before if upstream else program
    if isinstance(norm, group_norm.GroupNorm):
        out, statistics = group_norm.forward(first, norm)
        if not upstream:
            return {"out": out}, statistics
        gradients = group_norm.backward(program, norm, upstream, statistics)
    else:
        outputs, statistics = norms.forward(first, norm)
        if not upstream:
            saved = {"rstd": statistics.rstd} | ({"mean": statistics.mean} if statistics.mean else {})
            return outputs | saved, statistics
        gradients = norms.backward(program, norm, upstream, statistics)
    return {f"{name}.grad": gradients[name] for name in case.differentiated}, statistics


def _expect(program: Program, case: Case, inputs: Buffers, fused: bool) -> dict[str, Expected]:
    if case.attributes.get("quant_scale"):
        attributes = {**case.setup.attributes, "quant_scale": None}
        case = replace(case, setup=replace(case.setup, attributes=attributes))
    values, statistics = normalize(program, case, inputs, program)
    norm = norm_of(case, inputs)
    x = inputs["x"]
    upstream = inputs.get(UPSTREAM)
    if isinstance(norm, group_norm.GroupNorm):
        groups, size, positions, last = norm.groups, norm.group_size, norm.positions, norm.channels_last
    else:
        groups, size, positions, last = 1, norm.width, 1, True

    rows = statistics.rstd.count
    alpha = case.attributes.get("residual_alpha", 1.0)
    main, side = (Buffer.new(F32, x.count) for _ in range(2))
    mean, rstd, variance, variance_scale = (Buffer.new(F32, rows) for _ in range(4))
    program.launch(
        kernel("norm_scales", F32),
        grids.block_each(program.target, rows, size * positions),
        (groups, size, positions, int(last)),
        (x, inputs.get("residual"), inputs.get("input_bias"), alpha),
        fused,
        upstream, norm.weight, norm.bias, statistics.mean, statistics.rstd,
        main, side, mean, rstd, variance, variance_scale,
    )  # fmt: skip

    def by_channel(terms: Buffer) -> Buffer:
        channels = groups * size
        if not last:
            terms = sum_axis(program, terms, x.count // positions, positions, 1, Term.MAGNITUDE)
            return rounded(program, fold(program, terms, 1, channels), F32)
        return rounded(
            program, sum_axis(program, terms, 1, x.count // channels, channels, Term.MAGNITUDE), F32
        )

    scales = {"out": main, "residual_out": side, "mean": mean, "rstd": rstd, "x.grad": main}
    for name, terms in (("weight.grad", side), ("bias.grad", upstream), ("input_bias.grad", main)):
        if terms and name in values:
            scales[name] = by_channel(terms)
    if "residual.grad" in values:
        factor = elementwise.fill(program, F32, x.count, abs(alpha))
        scales["residual.grad"] = elementwise.binary(program, "multiply", main, factor)
    expected = {name: Expected(value, scales[name]) for name, value in values.items()}
    return expected | ({"variance": Expected(variance, variance_scale)} if "rstd" in values else {})
