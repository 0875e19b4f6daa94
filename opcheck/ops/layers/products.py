"""Products of two tensors, each of which is one equation."""

import string
from collections.abc import Callable
from typing import Any

from opcheck.ops.declare import (
    Array,
    Close,
    Input,
    Op,
    Setup,
    Shape,
    Trait,
    change,
)
from opcheck.ops.layers.contraction import NUMBERS, Contraction, summed


def product(
    name: str, equation: str | Callable[..., str], second: Callable[[Setup], Shape], **fields: Any
) -> Op:
    """`equation` may be a function of the operands and the attributes."""

    def contraction(x: Array, y: Array, **attributes: Any) -> Contraction:
        return Contraction.of(equation if isinstance(equation, str) else equation(x, y, **attributes), x, y)

    def backward(upstream: Array, **arguments: Any) -> dict[str, Close]:
        return dict(zip("xy", contraction(**arguments).gradients(upstream), strict=True))

    return Op(
        name,
        inputs=(Input("x"), Input("y", second)),
        forward=lambda **arguments: {"out": summed(*contraction(**arguments).sums())},
        backward=backward,
        degree=2,
        output=None,
        dtypes=NUMBERS,
        **fields,
    )


def of_rank(rank: int) -> Callable[[Setup], bool]:
    return lambda setup: len(setup.shape) == rank


def batched_second(setup: Setup) -> Shape:
    return (*setup.shape[:-2], setup.shape[-1], setup.hints.get("columns", 5))


def paired(dims: Any, rank: int) -> tuple[Shape, Shape]:
    """The axes that `tensordot` sums, of an `x` of this rank and of `y`."""
    return (tuple(range(rank - dims, rank)), tuple(range(dims))) if isinstance(dims, int) else dims


def tensordot_equation(x: Array, y: Array, dims: Any) -> str:
    left, right = string.ascii_uppercase[: x.ndim], list(string.ascii_lowercase[: y.ndim])
    for own, other in zip(*paired(dims, x.ndim), strict=True):
        right[other] = left[own]
    return f"{left},{''.join(right)}"


def tensordot_second(setup: Setup) -> Shape:
    own, other = paired(setup.attributes["dims"], len(setup.shape))
    shape = [3] * (len(own) + setup.hints.get("free", 1))
    for axis, place in zip(own, other, strict=True):
        shape[place] = setup.shape[axis]
    return tuple(shape)


def has_axes(setup: Setup) -> bool:
    rank, dims = len(setup.shape), setup.attributes["dims"]
    return rank >= (max(dims, 1) if isinstance(dims, int) else 3)


COLUMNS = {"one-column": change(hints={"columns": 1}), "no-columns": change(hints={"columns": 0})}
BMM = product(
    "bmm",
    "bik,bkj->bij",
    batched_second,
    traits=Trait.READS_VALUES | Trait.AUTOCASTS,
    shape=(3, 4, 33),
    # Past the size up to which a library multiplies in a plain loop.
    variants={**COLUMNS, "large-matrices": change(shape=(2, 33, 65), hints={"columns": 17})},
    arrange=lambda rows, width: (2, rows, width),
    accepts=of_rank(3),
    bindings={
        "jax": "lax.batch_matmul",
        "paddle": "paddle.bmm",
        "tinygrad": "x.matmul",
        "torch": "torch.bmm",
    },
)
DOT = product(
    "dot",
    "i,i",
    lambda setup: setup.shape,
    traits=Trait.READS_VALUES | Trait.REDUCES | Trait.AUTOCASTS,
    shape=(33,),
    arrange=lambda rows, width: (width,),
    accepts=of_rank(1),
    bindings={"jax": "jnp.dot", "paddle": "paddle.dot", "tinygrad": "x.dot", "torch": "torch.dot"},
)
MV = product(
    "mv",
    "ij,j",
    lambda setup: setup.shape[1:],
    traits=Trait.READS_VALUES | Trait.REDUCES | Trait.AUTOCASTS,
    accepts=of_rank(2),
    bindings={"jax": "jnp.matvec", "paddle": "paddle.mv", "tinygrad": "x.matmul", "torch": "torch.mv"},
)
OUTER = product(
    "outer",
    "i,j",
    lambda setup: (setup.hints.get("columns", 5),),
    shape=(33,),
    variants=COLUMNS,
    arrange=lambda rows, width: (width,),
    accepts=of_rank(1),
    bindings={"jax": "jnp.outer", "paddle": "paddle.outer", "torch": "torch.outer"},
)
TENSORDOT = product(
    "tensordot",
    tensordot_equation,
    tensordot_second,
    traits=Trait.READS_VALUES | Trait.AUTOCASTS,
    shape=(4, 5, 6),
    attributes={"dims": 2},
    variants={
        "no-axes": change(attributes={"dims": 0}),
        "all-axes": change(attributes={"dims": 3}, hints={"free": 0}),
        "crossed-axes": change(attributes={"dims": ((2, 0), (0, 2))}),
        "axes-in-falling-order": change(attributes={"dims": ((1, 0), (2, 1))}),
        "negative-axes": change(attributes={"dims": ((-2,), (-1,))}),
    },
    arrange=lambda rows, width: (2, rows, width),
    accepts=has_axes,
    bindings={
        "jax": "jnp.tensordot",
        "paddle": "supported_if(not x.is_integer(), 'it takes floats') and paddle.tensordot(x, y, dims)",
        "torch": "torch.tensordot",
    },
)
