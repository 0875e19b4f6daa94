"""Makes one recorded call."""

import ctypes
import random
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ..calls import gather, hook, spread
from ..wire import AFTER, type_name
from .plain import decode
from .public_api import Refused, resolve
from .tensors import Tensors, flattened, upstream_like

UPSTREAM = "upstream"
M_PERTURB = -6
MAX_OUTPUTS = 64
_mallopt = getattr(ctypes.CDLL(None), "mallopt", lambda option, value: 0)


def output_name(position: int) -> str:
    return f"out.{position}" if position else "out"


def seed_everything(adapter: ModuleType, number: int) -> None:
    random.seed(number)
    np.random.seed(number)
    getattr(adapter, "seed", lambda number: None)(number)


def replay(tensors: Tensors, request: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The outputs, the gradients that are asked for, and with `reread` the inputs afterwards."""
    adapter, view, wanted = tensors.adapter, request["view"], request["differentiated"]
    function = resolve(adapter, request["api"])
    seed_everything(adapter, request["seed"])
    # What new memory is filled with. An output that follows it was never written.
    _mallopt(M_PERTURB, request["poison"])
    views = {name: view if arrays[name].ndim else "" for name in request["layouts"]}
    leaves = {
        name: tensors.make(spread(arrays[name], views[name]), layout, name in wanted)
        for name, layout in request["layouts"].items()
    }

    def call(**given: Any) -> Any:
        tags: dict[str, Callable[[Any], Any]] = {"tensor": lambda at: given[f"x{at}"], "dtype": tensors.dtype}
        args = decode(request["args"], tags)
        result = function(*args, **{name: decode(each, tags) for name, each in request["kwargs"].items()})
        # With no result, as of an assignment, the first argument is it.
        return args[:1] if result is None else result

    in_mode = adapter.in_mode(call) if hasattr(adapter, "in_mode") else call

    def forward(*varied: Any) -> list[Any]:
        given = leaves | dict(zip(wanted, varied, strict=False))
        shown = {name: hook(adapter, view)(each) if views[name] else each for name, each in given.items()}
        return flattened(in_mode(**shown), tensors.kind)[:MAX_OUTPUTS]

    results = forward()
    # Reading a lazy tensor may cut it from its graph, so gradients come from a second call.
    outputs = {output_name(at): tensors.read(each) for at, each in enumerate(results)}
    if sum(each.nbytes for each in outputs.values()) > request["limit"]:
        raise Refused("The result is too large to compare")
    if wanted:
        seed_everything(adapter, request["seed"])
        found = _gradients(tensors, forward, [leaves[name] for name in wanted], outputs, arrays[UPSTREAM])
        for name, gradient in zip(wanted, found, strict=True):
            if gradient is not None:
                outputs[f"{name}.grad"] = gather(tensors.read(gradient), views[name])
    if request["reread"]:
        outputs |= {name + AFTER: gather(tensors.read(each), views[name]) for name, each in leaves.items()}
    return outputs


def first_inexact(dtypes: list[str]) -> int | None:
    """The output that is differentiated."""
    return next((at for at, name in enumerate(dtypes) if "float" in name or "complex" in name), None)


def _gradients(
    tensors: Tensors,
    forward: Callable[..., list[Any]],
    inputs: list[Any],
    outputs: Mapping[str, Any],
    pattern: Any,
) -> Any:
    adapter, at = tensors.adapter, first_inexact([type_name(each) for each in outputs.values()])
    if at is None:
        raise NotImplementedError("no output has a gradient")
    output = outputs[output_name(at)]
    upstream = tensors.make(upstream_like(pattern, output.shape, type_name(output)), "", False)
    if hasattr(adapter, "vjp"):
        return adapter.vjp(lambda *varied: forward(*varied)[at], inputs, upstream)
    return hook(adapter, "gradients")(forward()[at], upstream, inputs)
