"""The matrix at one commit: each kernel's squares in each layer, and the questions that can be put to it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from dashboard.coverage.lines import Lines
from dashboard.coverage.observed import Verified, worst
from dashboard.coverage.snapshots import Kernel, Snapshot, Square
from opcheck.core.dtypes import DType
from opcheck.core.report import Status
from opcheck.registry.tested import ANY_DTYPE, Test

_FLOATS = {dtype.value for dtype in DType}


@dataclass(frozen=True)
class Matrix:
    snapshot: Snapshot
    verified: Verified
    lines: Mapping[str, Lines]

    def squares(self, kernel: Kernel) -> set[Square]:
        """All that some layer has something to say of."""
        return set(kernel.sites if self.snapshot.scanned else self._unscanned).union(*self._verified(kernel))

    def registered(self, kernel: Kernel) -> dict[Square, str]:
        return dict.fromkeys(kernel.sites, "registered")

    def tested(self, kernel: Kernel) -> dict[Square, str]:
        states = dict.fromkeys(kernel.sites if self.snapshot.scanned else self._unscanned, "untested")
        tests = [
            test for test in self.snapshot.tests.get(kernel.op, ()) if test.backward or not kernel.backward
        ]
        for state, devices, dtypes in sorted(set(map(_evidence, tests)), key=lambda each: _RANK[each[0]]):
            for device, dtype in states:
                if (device in devices or not devices) and (dtype in dtypes or ANY_DTYPE in dtypes):
                    states[device, dtype] = state
        return states

    def checked(self, kernel: Kernel) -> dict[Square, str]:
        return dict.fromkeys(self.squares(kernel), "unchecked") | self._results(kernel)

    def search(self, text: str) -> list[Kernel]:
        """By any part of the name of the kernel, its op or one of its Python APIs."""
        if not (wanted := text.strip().lower()):
            return list(self.snapshot.kernels)
        ops = {
            op
            for op, spans in self.snapshot.spans.items()
            if any(wanted in each.name.lower() for each in spans)
        }
        return [
            each
            for each in self.snapshot.kernels
            if each.op in ops or wanted in f"{each.op} {each.name}".lower()
        ]

    @cached_property
    def backward_squares(self) -> Mapping[str, set[Square]]:
        by_op: dict[str, set[Square]] = defaultdict(set)
        for kernel in self.snapshot.kernels:
            if kernel.backward:
                by_op[kernel.op].update(kernel.sites)
        return by_op

    @cached_property
    def _unscanned(self) -> set[Square]:
        devices = {device for squares in self.verified.statuses.values() for device, _ in squares}
        return set(product(devices or {"cpu"}, _FLOATS))

    def _verified(self, kernel: Kernel) -> list[Mapping[Square, Status]]:
        """opcheck calls the op, so its results are those of the op's main kernels."""
        if kernel.legacy or kernel.name.removesuffix("_grad") != kernel.op:
            return []
        names = self.snapshot.checked_by.get(kernel.op, ()) if self.snapshot.scanned else [kernel.op]
        return [self.verified.statuses.get((name, kernel.backward), {}) for name in names]

    def _results(self, kernel: Kernel) -> dict[Square, str]:
        statuses = defaultdict(list)
        for verified in self._verified(kernel):
            for square, status in verified.items():
                statuses[square].append(status)
        return {
            square: "failing" if worst(*each).fails else worst(*each).value
            for square, each in statuses.items()
        }


_RANK = {"skipped": 0, "loosened": 1, "tested": 2}


def _evidence(test: Test) -> tuple[str, frozenset[str], frozenset[str]]:
    state = "skipped" if not test.devices else "loosened" if test.loosened else "tested"
    return state, test.devices, test.dtypes if test.devices or test.skip == "always" else frozenset()


class Layer(NamedTuple):
    states: Callable[[Matrix, Kernel], dict[Square, str]]
    legend: Sequence[str]


class Question(NamedTuple):
    title: str
    answers: Callable[[Matrix, Kernel], Iterable[Square]]


def _cuda_only(_: Matrix, kernel: Kernel) -> list[Square]:
    return [(on, dtype) for on, dtype in kernel.sites if on == "cuda" and ("rocm", dtype) not in kernel.sites]


def _no_bfloat16(_: Matrix, kernel: Kernel) -> list[Square]:
    return [
        (on, dtype)
        for on, dtype in kernel.sites
        if dtype == "float16" and (on, "bfloat16") not in kernel.sites
    ]


def _no_backward(matrix: Matrix, kernel: Kernel) -> list[Square]:
    backward = matrix.backward_squares.get(kernel.op, set())
    return [square for square in kernel.sites if square[1] in _FLOATS and square not in backward]


def _untested(matrix: Matrix, kernel: Kernel) -> list[Square]:
    return [square for square, state in matrix.tested(kernel).items() if state in ("untested", "skipped")]


LAYERS = {
    "registered": Layer(Matrix.registered, ["registered"]),
    "tested": Layer(Matrix.tested, ["tested", "loosened", "skipped", "untested"]),
    "verified": Layer(Matrix.checked, ["pass", "imprecise", "failing", "unchecked"]),
}
QUESTIONS = {
    "no-rocm": Question("On CUDA but not on ROCm", _cuda_only),
    "no-bf16": Question("fp16 but no bf16", _no_bfloat16),
    "no-backward": Question("Forward but no backward", _no_backward),
    "untested": Question("Registered but untested", _untested),
}
