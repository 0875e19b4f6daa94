"""Small frameworks that no preset knows, each with conventions of its own."""

TENSOR = """
import numpy as np


class Tensor:
    def __init__(self, data, requires_grad=False, parents=()):
        self.data, self.parents, self.grad = np.asarray(data), parents, None
        self.requires_grad = requires_grad or any(each.requires_grad for each, _ in parents)

    @property
    def dtype(self):
        return self.data.dtype

    @property
    def T(self):
        return Tensor(self.data.T)  # which loses the gradient

    def backward(self, grad):
        if not self.requires_grad:
            raise RuntimeError("it has no graph")
        self.grad = grad if self.grad is None else self.grad + grad
        for parent, pull in self.parents:
            if parent.requires_grad:
                parent.backward(np.asarray(pull(grad), parent.dtype))

    def __neg__(self):
        return Tensor(-self.data, parents=[(self, np.negative)])

    def __lt__(self, other):
        return Tensor(self.data < other.data)

    def floor(self):
        return Tensor(np.floor(self.data))

    def amax(self, axis=None, out=None, keepdims=False):
        return Tensor(np.max(self.data, axis, out, keepdims))

    def transpose(self, *axes):
        return Tensor(self.data.transpose(*axes))
"""

FUNCTIONS = """
import os

import numpy as np
from numpy import cos

from .tensor import Tensor


def exp(x):
    out = np.exp(x.data.astype(np.float64))
    return Tensor(out.astype(x.dtype), parents=[(x, lambda grad: grad * out)])


def log(x):
    return Tensor(np.log10(x.data))


def sqrt(x):
    os._exit(3)


def flip(x):
    return Tensor(x.data[..., ::-1])


def nan_to_num(x, copy=True, nan=0.0, posinf=None, neginf=None):
    return Tensor(np.nan_to_num(x.data, True, nan, posinf, neginf))
"""

CLASS_BASED = {
    "pyproject.toml": '[project]\nname = "My-Framework"\n',
    "src/my_framework/__init__.py": "from .tensor import Tensor\n",
    "src/my_framework/tensor.py": TENSOR,
    "src/my_framework/nn/__init__.py": "",
    "src/my_framework/nn/functional.py": FUNCTIONS.replace("from .tensor", "from ..tensor"),
    "src/my_framework/backends/__init__.py": "",
    "src/my_framework/backends/emit.py": "def floor(x):\n    return x.floor()\n",
    "src/my_framework/train.py": "raise SystemExit('a script, which nothing should import')",
    "src/plots/__init__.py": "def log(message):\n    print(message)\n",
    "tests/__init__.py": "def add(): ...\ndef sub(): ...\n",
}

# Its tensors are NumPy's arrays, whose operators and methods are none of its own.
FUNCTION_BASED = {
    "arrays.py": """
import numpy as np
from numpy import cos


class Traced:
    def __init__(self, value, pull):
        self.value, self.pull = value, pull


def negative(x):
    return Traced(-x.value, lambda grad: x.pull(-grad)) if isinstance(x, Traced) else -x


def exp(x):
    if isinstance(x, Traced):
        return Traced(exp(x.value), lambda grad: x.pull(grad * exp(x.value)))
    return np.exp(x)


def vjp(function, x):
    out = function(Traced(x, lambda grad: grad))
    return out.value, lambda grad: [out.pull(grad)]


def concatenate(arrays, axis=0):
    return np.concatenate(arrays, axis)


def dot(x, y):
    return np.dot(x, y)


def repeat(x, repeats, axis=None):
    return np.repeat(x, repeats, axis)
"""
}

# No guess makes or reads its tensors.
ODD = {
    "odd.py": """
def wrap(values):
    return lambda: values


def neg(x):
    return wrap(-x())
"""
}

ONE_OP = "def neg(x):\n    return -x\n"
