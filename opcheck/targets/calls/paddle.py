"""PaddlePaddle's public tensor API, and the kernels that a call reaches."""

# mypy: disable-error-code="import-not-found"
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import paddle

RECORD = (
    "paddle.nn.functional", "paddle.linalg", "paddle.fft", "paddle.signal", "paddle", "paddle.Tensor",
    "paddle.sparse", "paddle.sparse.nn.functional", "paddle.geometric", "paddle.vision.ops",
    "paddle.nn.quant", "paddle.incubate", "paddle.incubate.nn.functional", "paddle.text",
    "paddle.audio.functional", "paddle.metric", "paddle.nn.functional.flash_attention",
)  # fmt: skip
DEFINED_IN = {
    "paddle": (
        "paddle.tensor.", "paddle.Tensor.", "paddle.nn.functional.", "paddle.fft.", "paddle.signal.",
        "paddle.sparse.", "paddle.geometric.", "paddle.vision.ops.", "paddle.nn.quant.quantized_linear.",
        "paddle.incubate.nn.functional.", "paddle.incubate.operators.", "paddle.incubate.tensor.",
        "paddle.text.viterbi_decode.", "paddle.audio.functional.", "paddle.metric.metrics.accuracy",
        "paddle.base.dygraph.generated_tensor_methods_patch.", "paddle.base.dygraph.math_op_patch.",
        "paddle.base.libpaddle.pir.ops.",
    )
}  # fmt: skip
LAYERS = ("paddle.nn", "paddle.incubate.nn")
# 3.0 starts a thread as it loads, which no op needs: its own data loader forks too.
FORKS = True
_reached: list[str] = []


def seed(number: int) -> None:
    paddle.seed(number)


def layout_of(tensor: Any) -> str:
    if tensor.is_sparse_coo():
        return f"coo{tensor.indices().shape[0]}"
    return "csr" if tensor.is_sparse_csr() else ""


def in_layout(tensor: Any, layout: str) -> Any:
    if layout.startswith("coo"):
        return tensor.to_sparse_coo(int(layout.removeprefix("coo")))
    return tensor.to_sparse_csr() if layout else tensor.to_dense()


def _noting(name: str, op: Callable[..., Any]) -> Callable[..., Any]:
    def noted(*args: Any, **kwargs: Any) -> Any:
        _reached.append(name.rstrip("_"))
        return op(*args, **kwargs)

    return noted


@contextmanager
def dispatched() -> Iterator[list[str]]:
    """Calls of `_C_ops` show an op that has no kernel here, and Paddle's counter those made from C++."""
    if not hasattr(paddle._C_ops, "_is_noted"):
        for name, op in list(vars(paddle._C_ops).items()):
            if callable(op) and not name.startswith("_"):
                setattr(paddle._C_ops, name, _noting(name, op))
        paddle._C_ops._is_noted = True
    kernels: list[str] = []
    _reached.clear()
    paddle.base.core.clear_low_precision_op_list()
    paddle.set_flags({"FLAGS_low_precision_op_list": 1})
    try:
        yield kernels
    finally:
        kernels += sorted({*_reached, *paddle.base.core.get_low_precision_op_list()})
