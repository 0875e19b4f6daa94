"""PyTorch's public tensor API, and the samples of its OpInfo database."""

# mypy: disable-error-code="import-not-found"
import importlib.util
import sys
import unittest
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any, cast

import torch

RECORD = (
    "torch", "torch.nn.functional", "torch.linalg", "torch.fft", "torch.special", "torch.masked",
    "torch.signal.windows", "torch.sparse", "torch.Tensor",
)  # fmt: skip
DEFINED_IN = {
    "torch": (
        "torch._VariableFunctionsClass.", "torch._C.TensorBase.", "torch._C._TensorBase.", "torch._C._nn.",
        "torch._C._linalg.", "torch._C._fft.", "torch._C._special.", "torch._C._sparse.", "torch._lowrank.",
        "torch._tensor.Tensor.", "torch.functional.", "torch.nn.functional.", "torch.masked.",
        "torch.signal.windows.", "torch.sparse.sum",
    )
}  # fmt: skip
LAYERS = ("torch.nn",)
EXAMPLE_IMPORTS = "import math, numpy as np, torch.nn.functional as F\nfrom torch import nn"
SAMPLES_AN_ENTRY = 40


def seed(number: int) -> None:
    (torch.manual_seed if torch.cuda.is_initialized() else torch.default_generator.manual_seed)(number)


def layout_of(tensor: Any) -> str:
    if tensor.layout == torch.sparse_coo:
        return f"coo{tensor.sparse_dim()}"
    return "" if tensor.layout == torch.strided else str(tensor.layout).removeprefix("torch.sparse_")


def in_layout(tensor: Any, layout: str) -> Any:
    if layout.startswith("coo"):
        return tensor.to_sparse(int(layout.removeprefix("coo")))
    return tensor.to_sparse(layout=getattr(torch, f"sparse_{layout}")) if layout else tensor.to_dense()


def examples_from_opinfo() -> Iterator[tuple[str, Callable[[], None]]]:
    if not importlib.util.find_spec("expecttest"):
        # PyTorch's test classes derive from this one, and its wheel does not depend on it.
        sys.modules["expecttest"] = cast(Any, SimpleNamespace(TestCase=unittest.TestCase))
    from torch.testing._internal.common_methods_invocations import op_db

    for entry in op_db:
        yield entry.full_name, partial(_call_on_samples, entry)


def _call_on_samples(entry: Any) -> None:
    """The entry holds the function itself, so the recorder sees a call only if that is looked up anew."""
    has = entry.supported_dtypes("cpu")
    dtype = next(
        (each for each in (torch.float32, torch.int64, torch.complex64) if each in has), torch.float32
    )
    function: Any = torch
    for part in entry.name.split(".") if hasattr(torch, entry.name.split(".")[0]) else ("Tensor", entry.name):
        function = getattr(function, part, None)
    if not hasattr(function, "__wrapped__"):
        function = getattr(torch.Tensor, entry.name, None)
    failure = None
    for sample in islice(entry.sample_inputs("cpu", dtype), SAMPLES_AN_ENTRY):
        arguments = (sample.input, *sample.args)
        with suppress(Exception):
            function(*arguments, **sample.kwargs)
            continue
        try:
            entry.op(*arguments, **sample.kwargs)  # it may put the arguments in another order
        except Exception as error:
            failure = error
    if failure:
        raise failure
