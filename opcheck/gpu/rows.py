"""Plans the one launch of a norm or a softmax, by the first candidate that fits its rows."""

from dataclasses import dataclass
from typing import NamedTuple

from opcheck.gpu import grids
from opcheck.gpu.candidates import Candidate, Path
from opcheck.gpu.catalogue import held_packs, itemsize
from opcheck.gpu.program import Grid, Program
from opcheck.gpu.target import Target


class Plan(NamedTuple):
    """`arguments` end the kernel's parameters. `teams` of blocks each leave partial sums of the columns."""

    candidate: Candidate
    packs: int
    grid: Grid
    arguments: tuple[int, ...] = ()
    teams: int = 0


@dataclass(frozen=True)
class Rows:
    """`tensors` of `count` by `width` are read. Backward, `resident` blocks keep `planes` of column sums."""

    op: str
    dtype: str
    count: int
    width: int
    vector: int
    tensors: int = 1
    fused: bool = False
    backward: bool = False
    planes: int = 0
    resident: bool = True

    def plan(self, program: Program) -> Plan | None:
        """None where the rows are to be streamed."""
        known = (self.op, self.backward, self.dtype, self.width, self.vector, self.resident)
        for candidate in program.tuning.order(*known):
            if candidate.path is Path.STREAMED:
                break
            if plan := self._fit(program.target, candidate):
                return plan
        return None

    def _fit(self, target: Target, candidate: Candidate) -> Plan | None:
        packs = held_packs(self.vector, backward=self.backward, fused=self.fused, depth=candidate.depth)
        shape = (target, self.count, self.width, self.vector, packs)
        sums_columns = self.backward and self.resident
        if candidate.path is Path.BANDED:
            row_bytes = self.tensors * self.width * itemsize(self.dtype)
            if not (band := grids.banded(*shape, candidate, row_bytes, self.planes)):
                return None
            arguments = (band.span, band.slices, band.owned) if sums_columns else (band.span,)
            return Plan(candidate, packs, band.grid, arguments, band.grid.blocks // band.slices)
        if not sums_columns:
            grid = grids.held(*shape, candidate.threads)
            return Plan(candidate, packs, grid) if grid else None
        if candidate.path is Path.NARROW:
            found = grids.narrow(*shape, candidate)
        else:
            found = grids.resident(*shape, self.planes, candidate.threads)
        return Plan(candidate, packs, found[0], (found[1],), found[0].blocks) if found else None
