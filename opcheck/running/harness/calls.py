"""Makes one call of an op through the adapter."""

from collections.abc import Callable, Mapping
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from .arguments import first_output, grouped, named
from .wire import AFTER, AGAIN, DTYPES, carrying, type_name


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
    if request.get("differentiated") and request["op"] in getattr(adapter, "FORWARD_ONLY", ()):
        raise NotImplementedError("the adapter has this op in FORWARD_ONLY")
    op = partial(hook(adapter, f"op_{request['op']}"), **request["attributes"])
    return adapter.in_mode(op) if hasattr(adapter, "in_mode") else op


def call(adapter: ModuleType, request: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    op = bind(adapter, request)
    wanted, views = request["differentiated"], request["views"]
    if wanted and not hasattr(adapter, "vjp"):
        hook(adapter, "gradients")  # before a forward pass could fail in its place
    leaves = {
        name: adapter.to_tensor(spread(array, views[name]), type_name(array), name in wanted)
        for name, array in arrays.items()
    }
    outputs = {
        name: gather(_read(adapter, tensor), views[name.removesuffix(".grad")] if wanted else "")
        for name, tensor in stage(adapter, request, op, leaves)().items()
    }
    if request["reread"]:
        outputs |= {name + AFTER: gather(_read(adapter, leaves[name]), views[name]) for name in leaves}
    return outputs


def stage(
    adapter: ModuleType, request: Mapping[str, Any], op: Callable[..., Any], leaves: Mapping[str, Any]
) -> Callable[[], dict[str, Any]]:
    """Runs what comes before the part under test, which is the forward pass of a backward case."""
    wanted, views = request["differentiated"], request["views"]

    def viewed(name: str, leaf: Any) -> Any:
        return hook(adapter, views[name])(leaf) if views[name] else leaf

    def forward(*varied: Any) -> dict[str, Any]:
        given = {**leaves, **dict(zip(wanted, varied, strict=True))}
        tensors = {name: viewed(name, leaf) for name, leaf in given.items() if name != "upstream"}
        arguments = dict.fromkeys(request["absent"]) | grouped(tensors, request["lists"])
        return {
            name: each
            for name, each in named(op(**arguments), request["outputs"]).items()
            if each is not None
        }

    if not wanted:
        return forward
    inputs, upstream = [leaves[name] for name in wanted], viewed("upstream", leaves["upstream"])
    first = first_output(request["outputs"])
    if hasattr(adapter, "vjp"):
        differentiate = partial(adapter.vjp, lambda *varied: forward(*varied)[first], inputs, upstream)
    elif (out := forward(*inputs).get(first)) is None:
        return dict
    else:
        differentiate = partial(hook(adapter, "gradients"), out, upstream, inputs)
    return lambda: {
        f"{name}.grad": each for name, each in zip(wanted, differentiate(), strict=True) if each is not None
    }


def answer(adapter: ModuleType, request: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    outputs = call(adapter, request, arrays)
    if request["twice"]:
        outputs |= {name + AGAIN: array for name, array in call(adapter, request, arrays).items()}
    return outputs


def _read(adapter: ModuleType, tensor: Any) -> Any:
    given = adapter.to_numpy(tensor)
    is_named = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], str)
    # A copy, as the framework may reuse the buffer.
    array = np.array(given[0] if is_named else given)
    if array.dtype.name not in DTYPES:
        raise TypeError(f"to_numpy() gave an array of {array.dtype}")
    return carrying(array, given[1]) if is_named else array
