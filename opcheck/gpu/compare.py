"""Finds the elements of an output that are beyond the bound, on the device."""

from typing import NamedTuple

import numpy as np

from opcheck.core.bound import EXTRA_ROUNDINGS, factor
from opcheck.core.dtypes import F32, DType
from opcheck.core.expectation import Precision
from opcheck.gpu import grids
from opcheck.gpu.catalogue import DTYPES, kernel
from opcheck.gpu.device import Device
from opcheck.gpu.expected import Expected
from opcheck.gpu.program import Buffer

# The reference's own error, in units of K. It is taken off the bound so that it cannot hide a framework's.
OWN_FACTOR = 8
TALLY = np.dtype([("count", np.int64), ("at", np.int64), ("grade", np.int32), ("excess", np.float32)])


class Tally(NamedTuple):
    """How many elements are `off`, and the flat index of the worst."""

    off: int
    worst: int


def compare(
    device: Device,
    got: Buffer,
    expected: Expected,
    precision: Precision,
    terms: int,
    quant_scale: float = 0.0,
) -> Tally:
    arithmetic, narrow = precision.arithmetic, precision.narrowest
    stored = DType(got.dtype) if got.dtype in DTYPES else F32
    bound = (
        (factor(terms) - OWN_FACTOR) * arithmetic.eps,
        arithmetic.smallest_normal,
        EXTRA_ROUNDINGS * narrow.eps / 2 if narrow.is_16_bit else 0.0,
        narrow.smallest_normal,
        stored.eps,
        stored.smallest_normal,
        stored.largest,
        quant_scale,
    )
    program = device.program()
    grid, tiles = grids.along(1, got.count, 1, grids.REDUCE_STEPS)
    partials = Buffer.new("uint8", tiles.across * TALLY.itemsize)
    program.launch(kernel("compare", got.dtype), grid, tiles, got, *expected, bound, partials)
    device.run(program)
    tallies = device.read(partials).view(TALLY)
    worst = np.lexsort((-tallies["at"], tallies["excess"], tallies["grade"]))[-1]
    return Tally(int(tallies["count"].sum()), int(tallies["at"][worst]))
