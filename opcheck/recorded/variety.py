"""Orders an API's calls, so that the first few differ the most."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from opcheck.recorded.calls import Call, dumps
from opcheck.recorded.cases import LARGE

# Enough elements to have an inside and an edge, and few enough to be listed with their values.
HANDY = 64


def by_variety(calls: Iterable[Call]) -> Iterator[Call]:
    """The plainest first, then each time the one that shows the most that is new. The same for any order."""
    waiting = [(call, _features(call)) for call in sorted(calls, key=_plainness)]
    seen: set[str] = set()
    while waiting:
        at = max(range(len(waiting)), key=lambda at: len(waiting[at][1] - seen)) if seen else 0
        call, features = waiting.pop(at)
        if features - seen:
            seen |= features
            yield call


def _plainness(call: Call) -> tuple[object, ...]:
    """The first call gets every variation, so it should have floats, several axes, and values."""
    shapes = [each.shape for each in call.tensors]
    count = math.prod(shapes[0]) if shapes else 1
    return (
        any(each.layout for each in call.tensors),
        any(0 in shape for shape in shapes),
        call.elements > LARGE,
        not _is_own(call),
        not any("float" in each.dtype for each in call.tensors),
        any(isinstance(value, str) for each in call.tensors for value in each.values),
        -min(len(shapes[0]) if shapes else 0, 2),
        round(abs(math.log2(max(count, 1) / HANDY)) / 2),
        len(call.args) + len(call.kwargs),
        dumps([call]),
    )


def _features(call: Call) -> set[str]:
    features = {call.api, f"from {call.example}" if _is_own(call) else call.api}
    features.update(f"kernel {name}" for name in call.kernels)
    for role, value in [*enumerate(call.args), *call.kwargs.items()]:
        features |= {f"{role} is given", f"{role} is {_kind(value, call)}"}
    shapes = {each.shape for each in call.tensors}
    return features | {f"{min(len(shapes), 2)} shapes"}


def _kind(value: Any, call: Call) -> str:
    """Numbers differ by their sign, and tensors by their type and rank."""
    match value:
        case {"tensor": int(at)}:
            tensor = call.tensors[at]
            return f"{tensor.dtype.rstrip('0123456789')} {tensor.layout} of rank {len(tensor.shape)}"
        case {"tuple": list(items)} | list(items):
            return f"a list of {sorted({_kind(each, call) for each in items})}"
        case bool():
            return str(value)
        case int() | float():
            return f"{type(value).__name__} {(value > 0) - (value < 0)}"
    return json.dumps(value)


def _is_own(call: Call) -> bool:
    """Whether it comes from an example about this very API."""
    return call.api.rpartition(".")[2] in call.example.split(".")
