"""Every variant of every kernel. What is not listed here is not compiled, and cannot be launched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from opcheck.core.dtypes import BF16, F16, F32
from opcheck.gpu import candidates

SOURCES = Path(__file__).with_name("kernels")
DTYPES = (F32, F16, BF16)
VECTOR_BYTES = 16
C_TYPES = {
    "float64": "double",
    "float32": "float",
    "float16": "f16",
    "bfloat16": "bf16",
    "int8": "signed char",
    "bool": "unsigned char",
}

Parameter = str | int | bool
# By source, the kernels that walk through tiles, with a variant for each type in vectors and in scalars.
WALKERS = {
    "norm_streamed": ("norm_apply", "norm_pulls", "norm_gradients"),
    "softmax": ("softmax_masses", "softmax_apply"),
    "softmax_backward": ("softmax_moments", "softmax_gradient"),
    "cross_entropy": ("logit_sums", "cross_entropy_backward"),
    "activations": ("activate", "activate_backward"),
    "rope": ("rope",),
    "elementwise": ("fill", "unary", "arithmetic", "relate"),
}


class State(NamedTuple):
    """A struct of so many `floats`, which sums up a row."""

    source: str
    floats: int


STATES = {
    "Mass": State("softmax", 2),
    "Moment": State("softmax_backward", 3),
    "Logits": State("cross_entropy", 4),
}


@dataclass(frozen=True)
class Kernel:
    """`expression` names an instance of a template in the file `source`, spelt as a demangler would."""

    source: str
    expression: str


def itemsize(dtype: str) -> int:
    return np.dtype(BF16.numpy if dtype == BF16 else dtype).itemsize


def vector_of(*dtypes: str) -> int:
    """The elements in 128 bits of the widest type."""
    return VECTOR_BYTES // max(map(itemsize, dtypes))


def held_packs(vector: int, *, backward: bool = False, fused: bool = False, depth: float = 1) -> int:
    """The packs that a thread holds of a row: what fits the 64 registers that a block of 1,024 leaves it.

    A second operand halves that, and so does a third. Scalars each need an address and a predicate too.
    """
    elements = int(depth * 32) >> (backward + fused)
    return elements // vector if vector > 1 else max(elements // 2, 8)


def kernel(name: str, *parameters: Parameter) -> Kernel:
    return KERNELS[_expression(name, parameters)]


def _expression(name: str, parameters: Iterable[Parameter]) -> str:
    words = (str(each).lower() if isinstance(each, int) else C_TYPES.get(each, each) for each in parameters)
    return f"{name}<{', '.join(words)}>"


def _variants() -> Iterator[tuple[str, str, tuple[Parameter, ...]]]:
    for dtype in DTYPES:
        for vector in (vector_of(dtype), 1):
            for fused in (False, True):
                for name, backward in (("norm_forward", False), ("norm_backward", True)):
                    packs = held_packs(vector, backward=backward, fused=fused)
                    yield name, name, (dtype, vector, packs, fused)
            for down in (False, True):
                yield "norm_streamed", "moments", (dtype, vector, down)
                yield "sums", "partial_sums", (dtype, vector, down)
                for name in ("group_apply", "group_shares", "group_gradient"):
                    yield "group_norm", name, (dtype, vector, down)
            yield "softmax", "softmax", (dtype, vector, held_packs(vector))
            yield "softmax_backward", "softmax_backward", (dtype, vector, held_packs(vector, backward=True))
            for source, names in WALKERS.items():
                yield from ((source, name, (dtype, vector)) for name in names)
        for other in DTYPES:
            for vector in (vector_of(dtype, other), 1) if other is not dtype else ():
                yield "elementwise", "cast", (dtype, other, vector)
        yield "group_norm", "group_pulls", (dtype,)
        yield "sums", "round_sums", (dtype,)
        for name in ("label_weights", "row_losses"):
            yield "cross_entropy", name, (dtype,)
        yield "generate", "generate", (dtype, dtype)
        yield "generate", "generate", (dtype, F32)
    yield from _candidates()
    for vector in (vector_of(F32), 1):
        yield "elementwise", "cast", ("bool", F32, vector)
    for output in (*DTYPES, "int8", "bool"):
        yield "compare", "compare", (output,)
    for name in ("norm_scales", "softmax_scales", "softmax_gradient_scales", "unary_scales"):
        yield "scales", name, (F32,)
    for name in ("product_gradient", "unary_gradient"):
        yield "gradients", name, (F32,)
    yield "norm_streamed", "statistics", (F32,)
    yield "activations", "activation_scales", (F32,)
    yield "rope", "rope_scales", (F32,)
    yield "cross_entropy", "cross_entropy_scales", (F32,)
    for name, state in STATES.items():
        yield state.source, "merge_rows", (name,)
    yield "sums", "partial_sums", ("float64", 1, True)


def _candidates() -> Iterator[tuple[str, str, tuple[Parameter, ...]]]:
    for dtype, backward in product(candidates.TUNED_DTYPES, (False, True)):
        vector, stem = vector_of(dtype), "norm_backward" if backward else "norm_forward"
        for each in candidates.candidates(backward):
            if each is candidates.STREAMED:
                continue
            source = "norm_banded" if each in candidates.BANDED else stem
            for fused in (False, True):
                packs = held_packs(vector, backward=backward, fused=fused, depth=each.depth)
                yield source, each.kernel(stem), (dtype, vector, packs, fused)
        stem = "softmax_backward" if backward else "softmax"
        for each in candidates.candidates(backward, resident=False):
            if each is not candidates.STREAMED:
                packs = held_packs(vector, backward=backward, depth=each.depth)
                yield stem, each.kernel(stem), (dtype, vector, packs)


KERNELS = {
    (expression := _expression(name, parameters)): Kernel(f"{source}.cu", expression)
    for source, name, parameters in _variants()
}


def by_source() -> dict[str, list[str]]:
    sources: dict[str, list[str]] = {}
    for each in KERNELS.values():
        sources.setdefault(each.source, []).append(each.expression)
    return sources
