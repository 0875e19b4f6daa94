"""Ops on the bits of integers, and their divisors and multiples."""

from typing import Any

import numpy as np

from opcheck.core.op import Binding
from opcheck.ops.declare import BOOL, INT32, INT64, INTEGERS, Array, Exact, Input, Op
from opcheck.ops.elementwise.binary import binary, pairwise
from opcheck.ops.elementwise.unary import calls

# The first stands for the others in the kinds that are not about a type.
BITS = (INT32, *(each for each in INTEGERS if each is not INT32))


def distance(y: Array) -> Array:
    """C leaves a shift by the type's width or more undefined."""
    return np.asarray(y % (8 * y.itemsize))


def small(x: Array) -> Array:
    """So that a multiple of two fits, and the smallest integer, which has no opposite, is left out."""
    return np.asarray(np.fmod(x, 2 ** (4 * x.itemsize - 1)))


def exact(name: str, function: np.ufunc, bindings: dict[str, Binding], **fields: Any) -> Op:
    return binary(
        name, lambda x, y: Exact(np.asarray(function(x, y))), bindings, **{"dtypes": BITS, **fields}
    )


def bitwise(name: str, sign: str, method: str) -> Op:
    return exact(name, getattr(np, name), pairwise(name, sign, tinygrad=f"x.{method}"), dtypes=(*BITS, BOOL))


def shift(side: str, sign: str) -> Op:
    name = f"bitwise_{side}_shift"
    bindings = pairwise(name, sign, jax=f"jnp.{side}_shift", tinygrad=f"x.{side[0]}shift")
    return exact(name, getattr(np, f"{side}_shift"), bindings, within=(None, distance))


BITWISE_AND = bitwise("bitwise_and", "&", "__and__")
BITWISE_OR = bitwise("bitwise_or", "|", "__or__")
BITWISE_XOR = bitwise("bitwise_xor", "^", "__xor__")
BITWISE_NOT = Op(
    "bitwise_not",
    (Input("x"),),
    lambda x: {"out": Exact(np.asarray(~x))},
    dtypes=(*BITS, BOOL),
    bindings=calls("bitwise_not"),
)
LEFT_SHIFT = shift("left", "<<")
RIGHT_SHIFT = shift("right", ">>")
GCD = exact("gcd", np.gcd, pairwise("gcd", tinygrad=""), within=(small, small), dtypes=(INT32, INT64))
LCM = exact("lcm", np.lcm, pairwise("lcm", tinygrad=""), within=(small, small), dtypes=(INT32, INT64))
