"""NumPy arrays, with each op answered by its own oracle and rounded.

It shows that an entry's cases can be made, sent and judged, and says nothing about a framework. It is the one
adapter that imports opcheck, of which its process gets a copy.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import opcheck
from opcheck.core.dtypes import BY_NAME, Array, ElementType, from_wire, to_wire, type_of, widen_exactly
from opcheck.core.forms import ideal
from opcheck.core.op import Op, Trait
from opcheck.op_files import ops_with

FRAMEWORK = "numpy"
ALL_ARGUMENTS = True

last_call: list[tuple[Op, dict[str, Any]]] = []


def setup(device: str, mode: str) -> None:
    if device != "cpu":
        raise NotImplementedError("NumPy runs only on the cpu")


def to_tensor(array: Array, dtype: str, requires_grad: bool) -> Array:
    return from_wire(array)


def to_numpy(tensor: Array) -> Array:
    return to_wire(np.asarray(tensor))


def transposed(tensor: Array) -> Array:
    return tensor.T


def sliced(tensor: Array) -> Array:
    return tensor[..., 1::2]


def widened(argument: Any) -> Any:
    if isinstance(argument, list):
        items = list(map(widened, argument))
        return items if any(isinstance(each, np.ndarray) for each in items) else tuple(items)
    if isinstance(argument, str):
        return BY_NAME.get(argument, argument)
    return widen_exactly(argument) if isinstance(argument, np.ndarray) else argument


def tensors_of(arguments: dict[str, Any]) -> dict[str, Array]:
    lists = {name: each for name, each in arguments.items() if isinstance(each, list)}
    items = {f"{name}.{at}": item for name, each in lists.items() for at, item in enumerate(each)}
    return {name: each for name, each in (arguments | items).items() if isinstance(each, np.ndarray)}


def promoted(op: Op, types: list[ElementType]) -> ElementType:
    if Trait.BINARY in op.traits:
        return max(types, key=lambda each: (not each.is_integer, each.numpy.itemsize))
    return (types or op.dtypes)[0]


def from_oracle(name: str) -> Callable[..., dict[str, Array]]:
    def call(**arguments: Any) -> dict[str, Array]:
        users_file = next(Path(opcheck.__file__).parents[1].glob("users_ops.py"), None)
        op = next(each for each in ops_with(users_file) if each.name == name)
        last_call[:] = [(op, arguments)]
        tested = {each.name for each in op.inputs if each.dtype is None}
        data = [each for role, each in tensors_of(arguments).items() if role.partition(".")[0] in tested]
        dtype = BY_NAME.get(arguments.get("dtype", "")) or promoted(op, list(map(type_of, data)))
        with np.errstate(all="ignore"):
            expected = op.forward(**{role: widened(each) for role, each in arguments.items()})
            return {role: ideal(each, dtype, arguments.get("seed", 0)) for role, each in expected.items()}

    return call


def vjp(function: Callable[..., Any], inputs: list[Array], upstream: Array) -> list[Array]:
    last_call.clear()
    function(*inputs)
    if not last_call or not (backward := last_call[0][0].backward):
        raise NotImplementedError("NumPy differentiates nothing but the oracles")
    with np.errstate(all="ignore"):
        expected = backward(
            upstream=widened(upstream), **{role: widened(each) for role, each in last_call[0][1].items()}
        )
        # The op may get views of the inputs. Called on the gradients, it gets the same views of those.
        gradients = [each.copy() for each in inputs]
        function(*gradients)
        for role, view in tensors_of(last_call[0][1]).items():
            if any(view is each or view.base is each for each in gradients):
                view[...] = ideal(expected[role], type_of(view))
    return gradients
