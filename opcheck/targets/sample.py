"""minigrad, the sample framework. Its ops take the suite's own arguments."""

# mypy: disable-error-code="import-not-found"
from collections.abc import Callable
from typing import Any

import minigrad

FRAMEWORK = "minigrad"


def setup(device: str, mode: str) -> None:
    if device != "cpu":
        raise NotImplementedError("the sample runs only on the cpu")


def to_tensor(array: Any, dtype: str, requires_grad: bool) -> Any:
    return minigrad.Tensor.from_numpy(array, dtype)


def to_numpy(tensor: Any) -> Any:
    return tensor.numpy()


def gradients(output: Any, upstream: Any, inputs: list[Any]) -> Any:
    return minigrad.gradients(output, upstream, inputs)


def transposed(tensor: Any) -> Any:
    return tensor.transpose()


def sliced(tensor: Any) -> Any:
    return tensor[..., 1::2]


def named(name: str) -> Callable[..., Any]:
    return lambda **arguments: getattr(minigrad, name)(**arguments)


op_layer_norm = named("layer_norm")
op_rms_norm = named("rms_norm")
op_group_norm = named("group_norm")
op_cast = named("cast")
op_sum = named("sum")
op_mean = named("mean")
