"""Between tensors by name, as they travel, and an op's own arguments and results."""

from collections.abc import Mapping, Sequence
from typing import Any


def grouped(tensors: Mapping[str, Any], lists: Sequence[str]) -> dict[str, Any]:
    """`xs.0` and `xs.1` become the list `xs`."""
    arguments: dict[str, Any] = {name: [] for name in lists}
    for name, tensor in tensors.items():
        if "." in name:
            arguments[name.partition(".")[0]].append(tensor)
        else:
            arguments[name] = tensor
    return arguments


def named(returned: Any, outputs: Sequence[str] = ("out",)) -> dict[str, Any]:
    if isinstance(returned, dict):
        return returned
    if outputs[0].endswith("*"):
        return {outputs[0].replace("*", str(at)): each for at, each in enumerate(returned)}
    return dict(zip(outputs, returned if len(outputs) > 1 else [returned], strict=False))


def first_output(outputs: Sequence[str]) -> str:
    return outputs[0].replace("*", "0")
