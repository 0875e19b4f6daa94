"""The oracle's work on the device: each output's value and its S, in float32 and so not yet rounded."""

import math
from dataclasses import replace
from typing import NamedTuple

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.gpu import elementwise, grids, reference
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.gradients import gradient
from opcheck.gpu.group_norm import GroupNorm
from opcheck.gpu.program import Buffer, Program
from opcheck.gpu.reference import Buffers
from opcheck.gpu.softmax import softmax_scales
from opcheck.gpu.sums import Term, fold, rounded, sum_axis


class Expected(NamedTuple):
    """With no `scale`, the output is the value correctly rounded."""

    value: Buffer
    scale: Buffer | None = None


def expect(program: Program, case: Case, inputs: Buffers) -> dict[str, Expected]:
    """`inputs` are the case's, widened to float32."""
    name, x = case.op.name, inputs.get("x")
    if name in reference.NORMS:
        return _norm(program, case, inputs)
    if case.setup.backward:
        return {
            f"{role}.grad": Expected(*gradient(program, case, inputs, role)) for role in case.differentiated
        }
    if x is None:
        count, value = math.prod(case.setup.shape), case.attributes["value"]
        return {"out": Expected(elementwise.fill(program, F32, count, value))}
    if name == "cast":
        return {"out": Expected(x)}

    out = reference.compute(program, case, inputs)["out"]
    if name in reference.BINARY:
        return {"out": Expected(out if out.dtype == F32 else elementwise.cast(program, out, F32))}
    if name in reference.SUMS:
        scale = out if name == "squared_l2_norm" else reference.reduce(program, case, x, Term.MAGNITUDE)
    elif name == "softmax":
        scale = softmax_scales(program, x, out, case.setup.shape[-1])
    else:
        scale = Buffer.new(F32, x.count)
        function = elementwise.FUNCTIONS.index(name)
        program.launch(kernel("unary_scales", F32), *grids.flat(x.count), x, out, scale, function)
    return {"out": Expected(out, scale)}


def _norm(program: Program, case: Case, inputs: Buffers) -> dict[str, Expected]:
    if case.attributes.get("quant_scale"):
        attributes = {**case.setup.attributes, "quant_scale": None}
        case = replace(case, setup=replace(case.setup, attributes=attributes))
    values, statistics = reference.normalize(program, case, inputs, program)
    norm = reference.norm_of(case, inputs)
    x = inputs["x"]
    upstream = inputs.get(UPSTREAM)
    if isinstance(norm, GroupNorm):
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
        case.op.name in reference.FUSED_NORMS,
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
