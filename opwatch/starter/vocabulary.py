"""What frameworks commonly call the suite's ops and their arguments. Each is only ever a guess to try."""

from opcheck.registry.python import squash
from opcheck.registry.spellings import names_of

_OPS = {
    "abs": "absolute",
    "acos": "arccos",
    "acosh": "arccosh",
    "amax": "max reduce_max",
    "amin": "min reduce_min",
    "asin": "arcsin",
    "asinh": "arcsinh",
    "atan": "arctan",
    "atan2": "arctan2",
    "atanh": "arctanh",
    "bitwise_left_shift": "left_shift",
    "bitwise_not": "invert",
    "bitwise_right_shift": "right_shift",
    "cast": "astype",
    "clamp": "clip",
    "div": "divide true_divide",
    "expand": "broadcast_to",
    "gather": "take_along_axis",
    "lgamma": "gammaln",
    "mean": "reduce_mean",
    "neg": "negative",
    "permute": "transpose permute_dims",
    "pow": "power",
    "remainder": "mod",
    "repeat": "tile",
    "repeat_interleave": "repeat",
    "sigmoid": "expit",
    "silu": "swish",
    "sub": "subtract",
    "sum": "reduce_sum",
    "transpose": "swapaxes",
    "unbind": "unstack",
    "unsqueeze": "expand_dims",
}
OPERATORS = {
    "abs": ("__abs__", "abs(x)"),
    "add": ("__add__", "x + y"),
    "bitwise_and": ("__and__", "x & y"),
    "bitwise_left_shift": ("__lshift__", "x << y"),
    "bitwise_not": ("__invert__", "~x"),
    "bitwise_or": ("__or__", "x | y"),
    "bitwise_right_shift": ("__rshift__", "x >> y"),
    "bitwise_xor": ("__xor__", "x ^ y"),
    "div": ("__truediv__", "x / y"),
    "equal": ("__eq__", "x == y"),
    "floor_divide": ("__floordiv__", "x // y"),
    "greater_equal": ("__ge__", "x >= y"),
    "greater_than": ("__gt__", "x > y"),
    "less_equal": ("__le__", "x <= y"),
    "less_than": ("__lt__", "x < y"),
    "matmul": ("__matmul__", "x @ y"),
    "multiply": ("__mul__", "x * y"),
    "neg": ("__neg__", "-x"),
    "not_equal": ("__ne__", "x != y"),
    "pow": ("__pow__", "x ** y"),
    "remainder": ("__mod__", "x % y"),
    "sub": ("__sub__", "x - y"),
}
_ARGUMENTS = {
    "axis": "dim axes dims",
    "correction": "ddof",
    "diagonal": "k",
    "dim": "axis",
    "dim0": "axis1",
    "dim1": "axis2 dim2",
    "dim2": "axis2",
    "dims": "axes axis dim",
    "eps": "epsilon",
    "high": "max a_max max_val",
    "keepdim": "keepdims keep_dims",
    "low": "min a_min min_val",
    "p": "ord",
    "repeats": "reps",
    "shifts": "shift",
    "slope": "negative_slope alpha",
    "value": "fill_value",
}
MAKERS = ("tensor", "fromnumpy", "totensor", "astensor", "variable", "var", "array", "asarray", "ndarray")
"""Of a tensor from an array, squashed. A class with `backward` or `__add__` is tried too, by any name."""
READERS = ("numpy", "to_numpy", "asnumpy")
DIFFERENTIATORS = ("gradients", "grad", "vjp", "makevjp")
MODULES = ("numpy", "ops", "functional", "functions", "math", "linalg", "special", "activations")
"""Worth importing whatever they define, as they may fill themselves in a loop."""


def op_names(op: str) -> list[str]:
    """Squashed, and its own first."""
    return list(dict.fromkeys([*names_of(op, {}), *map(squash, _OPS.get(op, "").split())]))


def argument_names(argument: str) -> list[str]:
    return [argument, *_ARGUMENTS.get(argument, "").split()]
