"""Logical ops, and questions about each element."""

import numpy as np

from opcheck.ops.declare import (
    BOOL,
    FLOATS,
    INT32,
    Array,
    ElementType,
    Input,
    Integers,
    Op,
    Trait,
    change,
    fills,
)
from opcheck.ops.elementwise.binary import binary, pairwise
from opcheck.ops.elementwise.unary import calls

TRUTHS = (*FLOATS, INT32, BOOL)


def truth(value: Array, undecided: Array | float = 0) -> Integers:
    return Integers(np.asarray(value), ("bool",), undecided)


def predicate(name: str, dtypes: tuple[ElementType, ...] = (*FLOATS, INT32), **own: str) -> Op:
    return Op(
        name,
        (Input("x"),),
        lambda x: {"out": truth(getattr(np, name)(x))},
        traits=Trait.READS_VALUES | Trait.UNARY,
        values=fills.specials,
        dtypes=dtypes,
        bindings=calls(name, **own),
    )


def logical(name: str) -> Op:
    return binary(
        name,
        lambda x, y: truth(getattr(np, name)(x, y)),
        pairwise(name, tinygrad=""),
        values=fills.zeros_and_ties,
        dtypes=TRUTHS,
    )


def isclose(x: Array, y: Array, rtol: float, atol: float, equal_nan: bool) -> dict[str, Integers]:
    distance, limit = np.abs(x - y), atol + rtol * np.abs(y)
    # Either side of the comparison may have been rounded to 16 bits.
    undecided = (distance != limit) & (np.abs(distance - limit) < limit * 2.0**-6)
    return {"out": truth(np.isclose(x, y, rtol, atol, equal_nan), undecided * 1.0)}


ISNAN = predicate("isnan")
ISINF = predicate("isinf")
ISFINITE = predicate("isfinite")
ISPOSINF = predicate("isposinf", FLOATS, tinygrad="x.isinf(True, False)")
ISNEGINF = predicate("isneginf", FLOATS, tinygrad="x.isinf(False, True)")
LOGICAL_NOT = predicate("logical_not", TRUTHS)
LOGICAL_AND = logical("logical_and")
LOGICAL_OR = logical("logical_or")
LOGICAL_XOR = logical("logical_xor")
ISCLOSE = Op(
    "isclose",
    (Input("x"), Input("y")),
    isclose,
    traits=Trait.READS_VALUES | Trait.ELEMENTWISE,
    attributes={"rtol": 0.5, "atol": 0.25, "equal_nan": False},
    variants={
        "special-pairs": change(shape=(fills.SPECIALS, fills.SPECIALS), values=fills.specials),
        "equal-nan": change(values=fills.nans, attributes={"equal_nan": True}),
        "no-tolerance": change(values=fills.few_values, attributes={"rtol": 0.0, "atol": 0.0}),
    },
    degree=1,
    bindings=calls("isclose"),
)
