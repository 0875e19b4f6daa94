"""Layer norm and RMS norm, plain and fused."""

from dataclasses import dataclass

from opcheck.core.dtypes import F32
from opcheck.gpu import grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.program import Argument, Buffer, Program, widest_vector
from opcheck.gpu.rows import Plan, Rows
from opcheck.gpu.sums import fold, rounded

# The parameters whose gradients are sums over rows, in the kernels' order.
PLANES = ("weight", "bias", "input_bias")


@dataclass(frozen=True)
class Statistics:
    """One float32 a row. RMS norm has no mean."""

    mean: Buffer | None
    rstd: Buffer

    @classmethod
    def new(cls, rows: int, centre: bool) -> "Statistics":
        return cls(Buffer.new(F32, rows) if centre else None, Buffer.new(F32, rows))

    def derive(self, program: Program, moments: Buffer, terms: int, eps: float) -> None:
        grid, tiles = grids.flat(self.rstd.count)
        program.launch(kernel("statistics", F32), grid, tiles, moments, terms, eps, self.mean, self.rstd)


@dataclass(frozen=True)
class Norm:
    """norm(x + residual_alpha · residual + input_bias) · weight + bias, over rows of `width`."""

    x: Buffer
    width: int
    centre: bool
    eps: float
    weight: Buffer | None = None
    bias: Buffer | None = None
    residual: Buffer | None = None
    input_bias: Buffer | None = None
    residual_alpha: float = 1.0
    quant_scale: float | None = None

    @property
    def rows(self) -> int:
        return self.x.count // self.width

    @property
    def summand(self) -> Argument:
        return (self.x, self.residual, self.input_bias, self.residual_alpha)

    @property
    def fused(self) -> bool:
        return bool(self.residual or self.input_bias or self.quant_scale)

    def vector(self, upstream: Buffer | None = None) -> int:
        operands = (self.x, self.weight, self.bias, self.residual, self.input_bias, upstream)
        return widest_vector(self.width, *operands)

    def plan(self, program: Program, upstream: Buffer | None = None, planes: int = 0) -> Plan | None:
        op = f"{'fused_' * self.fused}{'layer' if self.centre else 'rms'}_norm"
        tensors = 1 + bool(self.residual) + bool(upstream)
        shape = (self.rows, self.width, self.vector(upstream))
        return Rows(op, self.x.dtype, *shape, tensors, self.fused, bool(upstream), planes).plan(program)


def forward(program: Program, norm: Norm) -> tuple[dict[str, Buffer], Statistics]:
    dtype = norm.x.dtype
    rows = norm.rows
    width = norm.width
    vector = norm.vector()
    out = Buffer.new("int8" if norm.quant_scale else dtype, norm.x.count)
    result = (None, out, norm.quant_scale) if norm.quant_scale else (out, None, 0.0)
    total = Buffer.new(dtype, norm.x.count) if norm.residual else None
    statistics = Statistics.new(rows, norm.centre)
    operands = (norm.summand, norm.weight, norm.bias)
    saved = (statistics.mean, statistics.rstd)

    if plan := norm.plan(program):
        variant = kernel(plan.candidate.kernel("norm_forward"), dtype, vector, plan.packs, norm.fused)
        sizes = (rows, width, 1 / width)
        program.launch(
            variant, plan.grid, *operands, *sizes, norm.eps, result, total, *saved, *plan.arguments
        )
    else:
        statistics.derive(program, row_moments(program, norm.summand, norm.x, width, vector), width, norm.eps)
        grid, tiles = grids.along(rows, width, vector, grids.MAP_STEPS)
        program.launch(kernel("norm_apply", dtype, vector), grid, tiles, *operands, *saved, result, total)
    return {"out": out} | ({"residual_out": total} if total else {}), statistics


def row_moments(program: Program, summand: Argument, x: Buffer, width: int, vector: int) -> Buffer:
    rows = x.count // width
    grid, tiles = grids.along(rows, width, vector, grids.REDUCE_STEPS)
    partials = Buffer.new("float64", rows * tiles.across * 2)
    program.launch(kernel("moments", x.dtype, vector, False), grid, tiles, summand, partials)
    return fold(program, partials, rows, 2)


def backward(program: Program, norm: Norm, upstream: Buffer, statistics: Statistics) -> dict[str, Buffer]:
    """The gradient of each input, by the input's name."""
    dtype = norm.x.dtype
    rows = norm.rows
    width = norm.width
    vector = norm.vector(upstream)
    names = ("x", "residual") if norm.residual else ("x",)
    gradients = {name: Buffer.new(dtype, norm.x.count) for name in names}
    written = (gradients["x"], gradients.get("residual"))
    operands = (norm.summand, upstream, norm.weight, statistics.mean, statistics.rstd)
    wanted = {name: plane for plane, name in enumerate(PLANES) if getattr(norm, name)}
    planes = max(wanted.values(), default=-1) + 1

    if plan := norm.plan(program, upstream, planes):
        partials = Buffer.new(F32, plan.teams * planes * width)
        variant = kernel(plan.candidate.kernel("norm_backward"), dtype, vector, plan.packs, norm.fused)
        sizes = (rows, width, 1 / width)
        program.launch(variant, plan.grid, *operands, *sizes, planes, *written, partials, *plan.arguments)
        if wanted:
            totals = rounded(program, fold(program, partials, 1, planes * width), dtype)
            gradients |= {name: totals.part(plane * width, width) for name, plane in wanted.items()}
        return gradients

    grid, tiles = grids.along(rows, width, vector, grids.REDUCE_STEPS)
    pulls = Buffer.new("float64", rows * tiles.across * 2)
    program.launch(kernel("norm_pulls", dtype, vector), grid, tiles, *operands, pulls)
    pulls = fold(program, pulls, rows, 2)
    grid, tiles = grids.down(rows, width, vector, grids.REDUCE_STEPS)
    partials = Buffer.new(F32, tiles.down * width * len(PLANES))
    variant = kernel("norm_gradients", dtype, vector)
    program.launch(variant, grid, tiles, *operands, pulls, 1 / width, *written, partials)
    if wanted:
        sums = fold(program, partials, 1, width * len(PLANES))
        for name, plane in wanted.items():
            gradients[name] = rounded(program, sums, dtype, first=plane, stride=len(PLANES))
    return gradients
