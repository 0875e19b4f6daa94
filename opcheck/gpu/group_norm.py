"""Group norm, with channels first or last."""

from dataclasses import dataclass

from opcheck.gpu import grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.norms import Statistics, row_moments
from opcheck.gpu.program import Argument, Buffer, Grid, Program, widest_vector
from opcheck.gpu.sums import fold, rounded

# More than for a plain map, to pay for looking the channels up.
APPLY_STEPS = 16


@dataclass(frozen=True)
class GroupNorm:
    x: Buffer
    batch: int
    channels: int
    groups: int
    channels_last: bool
    eps: float
    weight: Buffer | None = None
    bias: Buffer | None = None

    @property
    def positions(self) -> int:
        return self.x.count // (self.batch * self.channels)

    @property
    def group_size(self) -> int:
        return self.channels // self.groups

    @property
    def terms(self) -> int:
        return self.group_size * self.positions

    def vector(self, upstream: Buffer | None = None) -> int:
        return widest_vector(self.channels if self.channels_last else self.positions, self.x, upstream)

    def walk(self, vector: int, steps: int) -> tuple[Grid, grids.Tiles]:
        if self.channels_last:
            return grids.down(self.positions, self.channels, vector, steps, self.batch)
        return grids.along(self.channels, self.positions, vector, steps, self.batch)

    def described(self, statistics: Statistics) -> Argument:
        return (self.weight, self.bias, statistics.mean, statistics.rstd, self.groups, self.group_size)


def forward(program: Program, norm: GroupNorm) -> tuple[Buffer, Statistics]:
    x, vector, summand = norm.x, norm.vector(), (norm.x, None, None, 0.0)
    if norm.channels_last:
        by_channel = _channel_sums(program, norm, "moments", vector, summand)
        moments = fold(program, by_channel, norm.batch * norm.groups, 2)
    else:
        moments = row_moments(program, summand, x, norm.terms, widest_vector(norm.terms, x))
    statistics = Statistics.new(norm.batch * norm.groups, centre=True)
    statistics.derive(program, moments, norm.terms, norm.eps)

    out = Buffer.new(x.dtype, x.count)
    grid, tiles = norm.walk(vector, APPLY_STEPS)
    variant = kernel("group_apply", x.dtype, vector, norm.channels_last)
    program.launch(variant, grid, tiles, x, norm.described(statistics), out)
    return out, statistics


def backward(
    program: Program, norm: GroupNorm, upstream: Buffer, statistics: Statistics
) -> dict[str, Buffer]:
    dtype, vector = norm.x.dtype, norm.vector(upstream)
    operands = (norm.x, upstream, norm.described(statistics))
    shares = _channel_sums(program, norm, "group_shares", vector, *operands)

    grid, tiles = grids.along(norm.groups, norm.group_size, 1, grids.REDUCE_STEPS, norm.batch)
    pulls = Buffer.new("float64", norm.batch * norm.groups * tiles.across * 2)
    program.launch(kernel("group_pulls", dtype), grid, tiles, shares, norm.weight, pulls)
    pulls = fold(program, pulls, norm.batch * norm.groups, 2)

    gradients = {"x": Buffer.new(dtype, norm.x.count)}
    grid, tiles = norm.walk(vector, APPLY_STEPS)
    variant = kernel("group_gradient", dtype, vector, norm.channels_last)
    program.launch(variant, grid, tiles, *operands, pulls, 1 / norm.terms, gradients["x"])

    if norm.weight or norm.bias:
        totals = fold(program, shares, 1, norm.channels * 2)
        for plane, name in enumerate(("weight", "bias")):
            if getattr(norm, name):
                gradients[name] = rounded(program, totals, dtype, first=plane, stride=2)
    return gradients


def _channel_sums(program: Program, norm: GroupNorm, name: str, vector: int, *operands: Argument) -> Buffer:
    """The kernel's two sums over the positions, as (batch, channels, 2) in either layout."""
    grid, tiles = norm.walk(vector, grids.REDUCE_STEPS)
    parts = tiles.down if norm.channels_last else tiles.across
    partials = Buffer.new("float64", norm.batch * norm.channels * parts * 2)
    program.launch(kernel(name, norm.x.dtype, vector, norm.channels_last), grid, tiles, *operands, partials)
    if norm.channels_last:
        return fold(program, partials, norm.batch, norm.channels * 2)
    return fold(program, partials, norm.batch * norm.channels, 2)
