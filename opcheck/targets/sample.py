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
op_fused_layer_norm = named("fused_layer_norm")
op_fused_rms_norm = named("fused_rms_norm")
op_fused_bias_dropout_residual_layer_norm = named("fused_bias_dropout_residual_layer_norm")
op_full = named("full")
op_full_batch_size_like = named("full_batch_size_like")
op_shape = named("shape")
op_exp = named("exp")
op_expm1 = named("expm1")
op_logit = named("logit")
op_equal = named("equal")
op_not_equal = named("not_equal")
op_less_than = named("less_than")
op_less_equal = named("less_equal")
op_greater_than = named("greater_than")
op_greater_equal = named("greater_equal")
op_squared_l2_norm = named("squared_l2_norm")
op_softmax = named("softmax")
op_matmul = named("matmul")
op_concat = named("concat")
op_add = named("add")
op_multiply = named("multiply")
op_uniform = named("uniform")
op_gaussian = named("gaussian")
