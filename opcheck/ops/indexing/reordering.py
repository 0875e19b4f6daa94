"""Ops that exchange axes, or reorder the elements along them."""

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import Setup, change
from opcheck.ops.indexing.moving import mover, on_axes

BOX = (3, 4, 5)


def rotated_axes(setup: Setup) -> Attributes:
    """From rank 3 on, a rotation differs from its inverse, which the gradient needs."""
    rank = len(setup.shape)
    turn, offset = setup.hints.get("turn", 1), rank if "negative" in setup.hints else 0
    return {"dims": tuple((axis + turn) % rank - offset for axis in range(rank))}


PERMUTE = mover(
    "permute",
    lambda x, dims: x.transpose(dims),
    shape=BOX,
    derive=rotated_axes,
    variants={"negative-axes": change(hints={"negative": True})},
    rare_variants={"two-turns": change(hints={"turn": 2}), "same-order": change(hints={"turn": 0})},
    bindings={
        "jax": "jnp.transpose",
        "paddle": "paddle.transpose",
        "tinygrad": "x.permute(tuple(dims))",
        "torch": "torch.permute",
    },
)
TRANSPOSE = mover(
    "transpose",
    lambda x, dim0, dim1: x.swapaxes(dim0, dim1),
    accepts=on_axes("dim0", "dim1"),
    attributes={"dim0": 0, "dim1": -1},
    variants={
        "last-two-axes": change(shape=BOX, attributes={"dim0": -1, "dim1": -2}),
        "same-axis": change(attributes={"dim0": -1}),
    },
    bindings={
        "jax": "jnp.swapaxes",
        "paddle": "paddle.swapaxes",
        "tinygrad": "x.transpose",
        "torch": "torch.transpose",
    },
)
FLIP = mover(
    "flip",
    lambda x, dims: np.flip(x, dims),
    accepts=on_axes("dims"),
    attributes={"dims": (-1,)},
    variants={
        "first-axis": change(attributes={"dims": (0,)}),
        "two-axes": change(shape=BOX, attributes={"dims": (2, -3)}),
    },
    rare_variants={"no-axes": change(attributes={"dims": ()})},
    bindings={"jax": "jnp.flip", "paddle": "paddle.flip", "tinygrad": "x.flip", "torch": "torch.flip"},
)
ROLL = mover(
    "roll",
    lambda x, shifts, dims: np.roll(x, shifts, dims),
    accepts=lambda setup: bool(setup.shape) and on_axes("dims")(setup),
    attributes={"shifts": 2, "dims": -1},
    variants={
        "flattened": change(attributes={"dims": None}),
        "back-past-the-length": change(attributes={"shifts": -41}),
        "two-axes": change(shape=BOX, attributes={"shifts": (1, -2), "dims": (2, 0)}),
        "whole-turns": change(shape=BOX, attributes={"shifts": (0, 10), "dims": (0, 2)}),
    },
    bindings={
        "jax": "jnp.roll",
        "paddle": "paddle.roll",
        "tinygrad": "x.roll(*(tuple(each) if isinstance(each, list) else each for each in (shifts, dims)))",
        "torch": "torch.roll(x, shifts, () if dims is None else dims)",
    },
)
ROT90 = mover(
    "rot90",
    lambda x, k, dims: np.rot90(x, k, dims),
    accepts=on_axes("dims"),
    attributes={"k": 1, "dims": (0, 1)},
    variants={
        "half-turn": change(attributes={"k": 2}),
        "backward-turn": change(attributes={"k": -1}),
        "other-plane": change(shape=BOX, attributes={"dims": (-1, 0)}),
    },
    rare_variants={"whole-turn": change(attributes={"k": 4}), "seven-turns": change(attributes={"k": 7})},
    bindings={"jax": "jnp.rot90(x, k, tuple(dims))", "paddle": "paddle.rot90", "torch": "torch.rot90"},
)
