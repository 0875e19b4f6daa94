"""Makes inputs on the device."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from opcheck.core import fills
from opcheck.core.case import Operand
from opcheck.core.dtypes import Array, ElementType
from opcheck.gpu import grids
from opcheck.gpu.catalogue import DTYPES, kernel
from opcheck.gpu.device import Device
from opcheck.gpu.program import Buffer, Program

BELL, UNIFORM, FIFTHS = range(3)


class Recipe(NamedTuple):
    """factor · (shift + scale · draw)"""

    draw: int
    scale: float
    shift: float = 0.0
    factor: float = 1.0


# The fills whose elements depend on nothing but their index, so that any part can be made alone.
RECIPES: dict[fills.Fill, Callable[[ElementType], Recipe]] = {
    fills.ordinary: lambda dtype: Recipe(BELL, 1, 0.25),
    fills.ones: lambda dtype: Recipe(UNIFORM, 0, 1),
    fills.zeros: lambda dtype: Recipe(UNIFORM, 0),
    fills.probabilities: lambda dtype: Recipe(UNIFORM, 0.98, 0.01),
    fills.few_values: lambda dtype: Recipe(FIFTHS, dtype.eps, 1),
    fills.large_mean: lambda dtype: Recipe(BELL, 2.0 ** round(0.6 * np.log2(dtype.eps)), 1, 100),
    fills.small_variance: lambda dtype: Recipe(BELL, 2.0**-9),
}


def has_recipe(operand: Operand) -> bool:
    return operand.fill in RECIPES and operand.blank.stored in DTYPES and not operand.within


def provide(device: Device, program: Program, operand: Operand, dtype: str = "") -> Buffer:
    """As `generate`, but what has no recipe comes from the host: labels, tables, and any other fill."""
    return generate(program, operand, dtype) if has_recipe(operand) else upload(device, operand.make(), dtype)


def upload(device: Device, array: Array, dtype: str = "") -> Buffer:
    """Floats are widened to `dtype`, and indices stay as they are."""
    return device.put(array.astype(str(dtype)) if dtype and array.dtype.name in DTYPES else array)


def generate(program: Program, operand: Operand, dtype: str = "") -> Buffer:
    """The operand's values, stored as its own type or widened to `dtype`."""
    blank = operand.blank
    out = Buffer.new(dtype or blank.stored, blank.count)
    draw, *terms = RECIPES[operand.fill](blank.dtype)
    recipe = (int(draw), *map(np.float64, terms))
    grid, tiles = grids.flat(blank.count)
    variant = kernel("generate", blank.stored, out.dtype)
    program.launch(variant, grid, tiles, out, np.uint64(blank.stream.key), recipe)
    return out
