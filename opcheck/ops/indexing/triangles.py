"""Triangles and diagonals of matrices."""

from collections.abc import Callable

import numpy as np

from opcheck.ops.declare import Array, Op, Setup, change
from opcheck.ops.indexing.moving import has_axes, mover

# Past this, the matrix that holds a vector on its diagonal takes too long to judge.
LONGEST_DIAGONAL = 257


def triangle(name: str, keep: Callable[[Array, int], Array]) -> Op:
    return mover(
        name,
        lambda x, diagonal: keep(x, diagonal),
        accepts=lambda setup: len(setup.shape) >= 2,
        shape=(5, 9),
        attributes={"diagonal": 0},
        variants={
            "above": change(attributes={"diagonal": 2}),
            "below-in-tall-batches": change(shape=(2, 7, 3), attributes={"diagonal": -2}),
            "past-the-corner": change(attributes={"diagonal": -40}),
        },
        rare_variants={"past-the-other-corner": change(attributes={"diagonal": 40})},
        bindings={
            "jax": f"jnp.{name}",
            "paddle": f"paddle.{name}",
            "tinygrad": f"x.{name}",
            "torch": f"torch.{name}",
        },
    )


def is_short_vector_or_matrix(setup: Setup) -> bool:
    return len(setup.shape) == 2 or (len(setup.shape) == 1 and setup.shape[0] <= LONGEST_DIAGONAL)


TRIU = triangle("triu", np.triu)
TRIL = triangle("tril", np.tril)
DIAG = mover(
    "diag",
    lambda x, diagonal: np.diag(x, diagonal),
    accepts=is_short_vector_or_matrix,
    shape=(9,),
    arrange=lambda rows, width: (width,) if width <= LONGEST_DIAGONAL else (rows, width),
    attributes={"diagonal": 0},
    variants={
        "above": change(attributes={"diagonal": 2}),
        "below": change(attributes={"diagonal": -1}),
        "of-a-matrix": change(shape=(5, 7), attributes={"diagonal": -2}),
    },
    bindings={
        "jax": "jnp.diag",
        "paddle": "paddle.diag",
        "tinygrad": "supported_if(x.ndim == 1 and not diagonal, 'it puts a vector on the main diagonal')"
        " and x.diag()",
        "torch": "torch.diag",
    },
)
DIAGONAL = mover(
    "diagonal",
    lambda x, offset, dim1, dim2: x.diagonal(offset, dim1, dim2),
    accepts=lambda setup: has_axes(setup.shape, (setup.attributes["dim1"], setup.attributes["dim2"])),
    shape=(5, 9),
    attributes={"offset": 0, "dim1": 0, "dim2": 1},
    variants={
        "above": change(attributes={"offset": 6}),
        "below-on-other-axes": change(shape=(3, 4, 5), attributes={"offset": -1, "dim1": -1, "dim2": 0}),
        "past-the-corner": change(attributes={"offset": 40}),
    },
    bindings={
        "jax": "jnp.diagonal",
        "paddle": "paddle.diagonal",
        # Its arguments came later than the method.
        "tinygrad": "x.diagonal() if (offset, dim1, dim2) == (0, 0, 1) else x.diagonal(offset, dim1, dim2)",
        "torch": "torch.diagonal",
    },
)
