"""Casts, fills, and functions of one or two tensors of the same shape."""

import math

from opcheck.gpu import grids
from opcheck.gpu.catalogue import kernel, vector_of
from opcheck.gpu.program import Argument, Buffer, Program, widest_vector

FUNCTIONS = ("exp", "expm1", "logit")
LESS, EQUAL, GREATER, UNORDERED = 1, 2, 4, 8
RELATIONS = {
    "equal": EQUAL,
    "not_equal": LESS | GREATER | UNORDERED,
    "less_than": LESS,
    "less_equal": LESS | EQUAL,
    "greater_than": GREATER,
    "greater_equal": GREATER | EQUAL,
}


def cast(program: Program, x: Buffer, dtype: str) -> Buffer:
    return _map(program, ("cast", x.dtype, dtype), (x,), Buffer.new(dtype, x.count))


def converted(program: Program, x: Buffer, dtype: str) -> Buffer:
    return x if x.dtype == dtype else cast(program, x, dtype)


def fill(program: Program, dtype: str, count: int, value: float) -> Buffer:
    return _map(program, ("fill", dtype), (), Buffer.new(dtype, count), float(value))


def unary(program: Program, name: str, x: Buffer, eps: float | None = None) -> Buffer:
    out = Buffer.new(x.dtype, x.count)
    return _map(program, ("unary", x.dtype), (x,), out, FUNCTIONS.index(name), *limits(eps))


def limits(eps: float | None) -> tuple[float, float]:
    """To which a logit's argument is clamped."""
    return (-math.inf, math.inf) if eps is None else (eps, 1 - eps)


def binary(program: Program, name: str, x: Buffer, y: Buffer) -> Buffer:
    if name in RELATIONS:
        return _map(program, ("relate", x.dtype), (x, y), Buffer.new("bool", x.count), RELATIONS[name])
    return _map(program, ("arithmetic", x.dtype), (x, y), Buffer.new(x.dtype, x.count), name == "multiply")


def _map(
    program: Program, variant: tuple[str, ...], inputs: tuple[Buffer, ...], out: Buffer, *scalars: Argument
) -> Buffer:
    launch_flat(program, variant, (*inputs, out), *scalars)
    return out


def launch_flat(
    program: Program, variant: tuple[str, ...], buffers: tuple[Buffer | None, ...], *scalars: Argument
) -> None:
    """Whole vectors first, so that an odd count costs one tiny launch and not the wide loads."""
    present = [buffer for buffer in buffers if buffer]
    total = present[0].count
    body = total - total % vector_of(*(buffer.dtype for buffer in present))
    for start, count, vector in ((0, body, widest_vector(body, *present)), (body, total - body, 1)):
        if count:
            parts = (buffer and buffer.part(start, count) for buffer in buffers)
            program.launch(kernel(*variant, vector), *grids.flat(count, vector), *parts, *scalars)
