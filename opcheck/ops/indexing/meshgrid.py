"""The grids come back stacked, so that a gradient arrives through each, or with `only_first` through one."""

from collections.abc import Sequence

import numpy as np

from opcheck.ops.declare import Array, Input, change
from opcheck.ops.indexing.moving import mover


def meshgrid(xs: Sequence[Array], indexing: str, only_first: bool) -> Array:
    grids = np.stack(np.meshgrid(*xs, indexing="xy" if indexing == "xy" else "ij"))
    return np.asarray(grids[0] if only_first else grids)


def stacked(stack: str, grids: str) -> str:
    return f"({grids}[0] if only_first else {stack.format(grids)})"


MESHGRID = mover(
    "meshgrid",
    meshgrid,
    (Input("xs", shapes=lambda setup: [(size,) for size in setup.shape]),),
    accepts=lambda setup: bool(setup.shape),
    shape=(7, 4),
    attributes={"indexing": "ij", "only_first": False},
    variants={
        "xy": change(shape=(3, 4, 2), attributes={"indexing": "xy"}),
        "one-vector": change(shape=(5,)),
        "one-vector-xy": change(shape=(5,), attributes={"indexing": "xy"}),
        "only-first": change(attributes={"only_first": True}),
    },
    bindings={
        "jax": stacked("jnp.stack({})", "jnp.meshgrid(*xs, indexing=indexing)"),
        # Older versions take any keyword, and ignore it.
        "paddle": "supported_if(indexing == 'ij' or 'indexing' in paddle.meshgrid.__doc__, 'it has no xy')"
        " and " + stacked("paddle.stack({})", "paddle.meshgrid(xs, indexing=indexing)"),
        "tinygrad": stacked("tinygrad.Tensor.stack(*{})", "xs[0].meshgrid(*xs[1:], indexing=indexing)"),
        "torch": stacked("torch.stack({})", "torch.meshgrid(xs, indexing=indexing)"),
    },
)
