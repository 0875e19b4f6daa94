"""Makes one call of an op through the adapter."""

from collections.abc import Mapping
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from .wire import AFTER, AGAIN, DTYPES


def hook(adapter: ModuleType, name: str) -> Any:
    if not hasattr(adapter, name):
        raise NotImplementedError(f"the adapter has no {name}()")
    return getattr(adapter, name)


def spread(array: Any, view: str) -> Any:
    """The storage of which `view` shows `array`."""
    if view == "transposed":
        return array.T.copy()
    if view == "sliced":
        storage = np.zeros((*array.shape[:-1], 2 * array.shape[-1] + 1), array.dtype)
        storage[..., 1::2] = array
        return storage
    return array.copy()


def gather(storage: Any, view: str) -> Any:
    if view == "transposed":
        return storage.T
    return storage[..., 1::2] if view == "sliced" else storage


def bind(adapter: ModuleType, request: Mapping[str, Any]) -> Any:
    op = partial(hook(adapter, f"op_{request['op']}"), **request["attributes"])
    return adapter.in_mode(op) if hasattr(adapter, "in_mode") else op


def named(returned: Any) -> dict[str, Any]:
    return returned if isinstance(returned, dict) else {"out": returned}


def call(adapter: ModuleType, request: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    op = bind(adapter, request)
    wanted, views = request["differentiated"], request["views"]
    gradients = hook(adapter, "gradients") if wanted else None
    leaves, tensors = {}, dict.fromkeys(request["absent"])
    for name, array in arrays.items():
        dtype = "bfloat16" if array.dtype == np.uint16 else array.dtype.name
        leaves[name] = adapter.to_tensor(spread(array, views[name]), dtype, name in wanted)
        tensors[name] = hook(adapter, views[name])(leaves[name]) if views[name] else leaves[name]
    upstream = tensors.pop("upstream", None)
    returned = named(op(**tensors))

    if gradients and returned["out"] is not None:
        found = gradients(returned["out"], upstream, [leaves[name] for name in wanted])
        outputs = {
            f"{name}.grad": gather(_read(adapter, gradient), views[name])
            for name, gradient in zip(wanted, found, strict=True)
            if gradient is not None
        }
    else:
        outputs = {name: _read(adapter, tensor) for name, tensor in returned.items() if tensor is not None}
    if request["reread"]:
        outputs |= {name + AFTER: gather(_read(adapter, leaves[name]), views[name]) for name in leaves}
    return outputs


def answer(adapter: ModuleType, request: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    outputs = call(adapter, request, arrays)
    if request["twice"]:
        outputs |= {name + AGAIN: array for name, array in call(adapter, request, arrays).items()}
    return outputs


def _read(adapter: ModuleType, tensor: Any) -> Any:
    # A copy, as the framework may reuse the buffer.
    array = np.array(adapter.to_numpy(tensor))
    if array.dtype.name not in DTYPES:
        raise TypeError(f"to_numpy() gave an array of {array.dtype}")
    return array
