"""Answers a case with the reference kernels, as a framework would."""

import math
from collections.abc import Mapping

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.gpu import elementwise, group_norm, norms
from opcheck.gpu.catalogue import DTYPES
from opcheck.gpu.gradients import gradient
from opcheck.gpu.program import Buffer, Program
from opcheck.gpu.softmax import softmax
from opcheck.gpu.sums import Term, rounded, sum_axis

Buffers = Mapping[str, Buffer]

FUSED_NORMS = ("fused_layer_norm", "fused_rms_norm", "fused_bias_dropout_residual_layer_norm")
NORMS = ("layer_norm", "rms_norm", "group_norm", *FUSED_NORMS)
SUMS = ("sum", "mean", "squared_l2_norm")
BINARY = ("add", "multiply", *elementwise.RELATIONS)


def covers(case: Case) -> bool:
    """Whether there is a kernel for the case. Views are left aside: they change no value."""
    name = case.op.name
    shape = case.setup.shape
    operands = case.operands()
    dtypes = {operand.blank.stored for operand in operands}
    if not math.prod(shape) or not {case.setup.dtype, *dtypes} <= set(DTYPES):
        return False
    if name == "cast":
        return case.attributes["dtype"] in DTYPES
    if len(dtypes) > 1:
        return False
    if name in SUMS and case.setup.backward:
        return case.attributes.get("axis") in (None, -1, len(shape) - 1)
    if name in BINARY:
        return all(operand.shape == shape for operand in operands)
    if name == "softmax":
        return bool(shape) and case.attributes["axis"] in (-1, len(shape) - 1)
    return name in ("full", *NORMS, *SUMS, *elementwise.FUNCTIONS)


def compute(
    program: Program, case: Case, inputs: Buffers, before: Program | None = None
) -> dict[str, Buffer]:
    """The outputs by name. The forward pass of a backward case goes in `before`, if there is one."""
    name, attributes = case.op.name, case.attributes
    if name in NORMS:
        return normalize(program, case, inputs, before or program)[0]
    if case.setup.backward:
        wide = {role: _as(program, each, F32) for role, each in inputs.items()}
        return {
            f"{role}.grad": _as(program, gradient(program, case, wide, role)[0], inputs[role].dtype)
            for role in case.differentiated
        }
    if name in SUMS:
        out = reduce(program, case, inputs["x"], Term.SQUARE if name == "squared_l2_norm" else Term.VALUE)
    elif name in BINARY:
        out = elementwise.binary(program, name, inputs["x"], inputs["y"])
    elif name == "softmax":
        out = softmax(program, inputs["x"], case.setup.shape[-1])
    elif name == "cast":
        out = elementwise.cast(program, inputs["x"], attributes["dtype"])
    elif name == "full":
        out = elementwise.fill(program, case.setup.dtype, math.prod(case.setup.shape), attributes["value"])
    else:
        out = elementwise.unary(program, name, inputs["x"], attributes.get("eps"))
    return {"out": out}


def _as(program: Program, x: Buffer, dtype: str) -> Buffer:
    return x if x.dtype == dtype else elementwise.cast(program, x, dtype)


def reduce(program: Program, case: Case, x: Buffer, term: Term) -> Buffer:
    shape, axis = case.setup.shape, case.attributes.get("axis")
    outer, length = (1, x.count) if axis is None else (math.prod(shape[:axis]), shape[axis])
    sums = sum_axis(program, x, outer, length, x.count // (outer * length), term)
    return rounded(program, sums, x.dtype, divisor=length if case.op.name == "mean" else 1)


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


def norm_of(case: Case, inputs: Buffers) -> norms.Norm | group_norm.GroupNorm:
    shape, attributes = case.setup.shape, case.attributes
    x = inputs["x"]
    eps = attributes["eps"]
    weight = inputs.get("weight")
    bias = inputs.get("bias")
    if case.op.name == "group_norm":
        last = attributes["channels_last"]
        channels = shape[-1 if last else 1]
        return group_norm.GroupNorm(x, shape[0], channels, attributes["groups"], last, eps, weight, bias)
    return norms.Norm(
        x,
        width=math.prod(shape[attributes.get("axis", -1) :]),
        centre="rms" not in case.op.name,
        eps=eps,
        weight=weight,
        bias=bias,
        residual=inputs.get("residual"),
        input_bias=inputs.get("input_bias"),
        residual_alpha=attributes.get("residual_alpha", 1.0),
        quant_scale=attributes.get("quant_scale"),
    )
