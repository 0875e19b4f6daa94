"""The matrix at one commit: each kernel's squares in each layer, and the questions that can be put to it."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from changes.coverage.api_names import op_names
from dashboard.coverage.lines import Lines
from dashboard.coverage.observed import Verified, worst
from dashboard.coverage.snapshots import ApiRow, Kernel, Snapshot, Square
from opcheck.core.dtypes import DType
from opcheck.core.report import Status
from opcheck.core.selection import is_api
from opcheck.registry.python import squash
from opcheck.registry.recorded import RecordedApis
from opcheck.registry.tested import ANY_DTYPE, Test

_FLOATS = {dtype.value for dtype in DType}
_USUAL = "float32"
_INTEGERS = ("int", "uint", "bool")

REFUSED, UNCHECKED = "refused", "unchecked"
_STATES = {status: "failing" if status.fails else status.value for status in Status} | {
    Status.UNSUPPORTED: REFUSED
}
SUPPORT = {
    "pass": "works",
    "imprecise": "works",
    "failing": "wrong",
    REFUSED: "refused",
    UNCHECKED: "not tried",
}
"""The verified layer's states, as four."""


@dataclass(frozen=True)
class Matrix:
    snapshot: Snapshot
    verified: Verified
    lines: Mapping[str, Lines]
    recorded: RecordedApis = field(default_factory=lambda: RecordedApis(()))
    _answers: dict["Question | None", list[frozenset[Square]]] = field(
        default_factory=dict, init=False, compare=False
    )

    @cached_property
    def rows(self) -> list[Kernel]:
        """The kernels, and then the recorded APIs that ran."""
        ran = sorted(key for key in self.verified.statuses if is_api(key[0]))
        return [*self.snapshot.kernels, *(ApiRow(api, api + "_grad" * back, False, {}) for api, back in ran)]

    def as_kept(self) -> "Matrix":
        """An equal one from an earlier request, with all that it has worked out; or else this one."""
        for kept in list(_latest):
            if kept.snapshot is self.snapshot and kept == self:
                return kept
        _latest.append(self)
        return self

    def answers(self, question: "Question | None") -> list[frozenset[Square]]:
        """For each of `rows`. Without a question, all of its squares."""
        if question not in self._answers:
            ask = question.answers if question else Matrix.squares
            distinct: dict[frozenset[Square], frozenset[Square]] = {}
            found = (frozenset(ask(self, kernel)) for kernel in self.rows)
            self._answers[question] = [distinct.setdefault(each, each) for each in found]
        return self._answers[question]

    def checked_by(self, op: str) -> list[str]:
        """opcheck's ops that cover it, and the recorded APIs that reach it."""
        if is_api(op):
            return [op]
        return [*self.snapshot.checked_by.get(op, ()), *sorted(self.recorded.reaching(op))]

    def squares(self, kernel: Kernel) -> set[Square]:
        """All that some layer has something to say of."""
        return set(self._expected(kernel)).union(self._results(kernel))

    def in_source(self, kernel: Kernel) -> Collection[Square]:
        """Those that the layers which are read from the source speak of."""
        return () if is_api(kernel.op) else self._expected(kernel)

    def registered(self, kernel: Kernel) -> dict[Square, str]:
        return dict.fromkeys(kernel.sites, "registered")

    def tested(self, kernel: Kernel) -> dict[Square, str]:
        states = dict.fromkeys(self.in_source(kernel), "untested")
        tests = [
            test for test in self.snapshot.tests.get(kernel.op, ()) if test.backward or not kernel.backward
        ]
        for state, devices, dtypes in sorted(set(map(_evidence, tests)), key=lambda each: _RANK[each[0]]):
            for device, dtype in states:
                if (device in devices or not devices) and (dtype in dtypes or ANY_DTYPE in dtypes):
                    states[device, dtype] = state
        return states

    def checked(self, kernel: Kernel) -> dict[Square, str]:
        return dict.fromkeys(self._expected(kernel), UNCHECKED) | self._results(kernel)

    def search(self, text: str) -> list[Kernel]:
        """By any part of the name of the kernel, its op or one of its Python APIs."""
        if not (wanted := text.strip().lower()):
            return list(self.rows)
        ops = {
            op
            for op, spans in self.snapshot.spans.items()
            if any(wanted in each.name.lower() for each in spans)
        }
        ran = set[str]().union(*(own for api, own in self.recorded.ops_of.items() if wanted == api.lower()))
        ops |= ran or self._ops_of_api(text)
        return [each for each in self.rows if each.op in ops or wanted in f"{each.op} {each.name}".lower()]

    @cached_property
    def columns(self) -> set[Square]:
        """Each device that has a square, with each dtype that has one and each usual float."""
        squares = set[Square]().union(*self.answers(None))
        return set(product({device for device, _ in squares}, _FLOATS | {dtype for _, dtype in squares}))

    def lacking(self, kernel: Kernel) -> set[Square]:
        """The squares that it is without, though it has their like. Without a scanner, those refused."""
        if not self.snapshot.scanned:
            return {square for square, state in self._results(kernel).items() if state == REFUSED}
        return set[Square]().union(*(self._like[each] for each in kernel.sites)).difference(kernel.sites)

    @cached_property
    def backward_squares(self) -> Mapping[str, set[Square]]:
        by_op: dict[str, set[Square]] = defaultdict(set)
        for kernel in self.snapshot.kernels:
            if kernel.backward:
                by_op[kernel.op].update(kernel.sites)
        return by_op

    @cached_property
    def ops_that_ran(self) -> set[str]:
        return {op for op, _ in self._states}

    @cached_property
    def _like(self) -> Mapping[Square, set[Square]]:
        """What a kernel that has a square could be expected to have too."""

        def follows(square: Square, other: Square) -> bool:
            if square[0] != other[0]:
                return square[1] == other[1] == _USUAL
            return square[1] == _USUAL or (square[1].startswith(_INTEGERS) and other[1].startswith(_INTEGERS))

        return {each: {other for other in self.columns if follows(each, other)} for each in self.columns}

    def _ops_of_api(self, typed: str) -> set[str]:
        """By its last name, which may be the op's, that of one of its functions, or opcheck's for it."""
        spans, checked_by = self.snapshot.spans, self.snapshot.checked_by
        ops = {kernel.op for kernel in self.snapshot.kernels}
        for name in dict.fromkeys(map(squash, op_names(typed))):
            namesakes = {op for op in ops if squash(op) == name}
            called = {op for op in ops if any(squash(each.name) == name for each in spans.get(op, ()))}
            # opcheck's names are PyTorch's, and the framework may mean another op by one.
            checked = {op for op in ops if name in map(squash, checked_by.get(op, ()))}
            if found := called | (namesakes or checked):
                return found
        return set()

    def _expected(self, kernel: Kernel) -> Collection[Square]:
        return kernel.sites or self._unscanned

    @cached_property
    def _unscanned(self) -> set[Square]:
        devices = {device for squares in self.verified.statuses.values() for device, _ in squares}
        return set(product(devices or {"cpu"}, _FLOATS))

    def _results(self, kernel: Kernel) -> dict[Square, str]:
        """opcheck calls the op, so its results are those of the op's main kernels."""
        if kernel.legacy or kernel.name not in (kernel.op, f"{kernel.op}_grad"):
            return {}
        return self._states.get((kernel.op, kernel.backward), {})

    @cached_property
    def _states(self) -> Mapping[tuple[str, bool], dict[Square, str]]:
        found: dict[tuple[str, bool], dict[Square, Status]] = defaultdict(dict)
        for (name, backward), statuses in self.verified.statuses.items():
            ops = self._ops_behind(name)
            for op, (square, status) in product(ops, statuses.items()):
                # Where a call needs several ops, there is no telling which of them refused.
                if status is not Status.UNSUPPORTED or op == name or len(ops - {name}) == 1:
                    own = found[op, backward]
                    own[square] = worst(status, own[square]) if square in own else status
        return {key: {square: _STATES[each] for square, each in own.items()} for key, own in found.items()}

    def _ops_behind(self, name: str) -> set[str]:
        """The rows that show the results of one of opcheck's ops, or of a recorded API."""
        if not self.snapshot.scanned:
            return {name}
        if is_api(name):
            ran = self.recorded.ops_of.get(name, set())
            return {name} | ran if len(ran) == 1 else {name}
        return self._covered.get(name, set())

    @cached_property
    def _covered(self) -> Mapping[str, set[str]]:
        covered = defaultdict(set)
        for op, names in self.snapshot.checked_by.items():
            for name in names:
                covered[name].add(op)
        return covered


_latest: deque[Matrix] = deque(maxlen=2)


def as_verified(state: str) -> str:
    """In exports, whose `verified` has always called a refusal unchecked."""
    return UNCHECKED if state == REFUSED else state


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
    layer: str = ""
    """The one that shows its answers."""
    needs_scanner: bool = True
    missing: Callable[[Square], Square] | None = None
    """For a question about what is absent: the absent square that an answer stands for."""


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


def _in_state(*states: str) -> Callable[[Matrix, Kernel], list[Square]]:
    return lambda matrix, kernel: [
        square for square, each in matrix.checked(kernel).items() if each in states
    ]


def _registered_not_working(matrix: Matrix, kernel: Kernel) -> set[Square]:
    return kernel.sites.keys() & _in_state("failing", REFUSED)(matrix, kernel)


LAYERS = {
    "registered": Layer(Matrix.registered, ["registered"]),
    "tested": Layer(Matrix.tested, ["tested", "loosened", "skipped", "untested"]),
    "verified": Layer(Matrix.checked, ["pass", "imprecise", "failing", REFUSED, UNCHECKED]),
}
QUESTIONS = {
    "lacks": Question("Lacks a dtype", Matrix.lacking, needs_scanner=False, missing=lambda each: each),
    "no-rocm": Question("On CUDA but not on ROCm", _cuda_only, missing=lambda each: ("rocm", each[1])),
    "no-bf16": Question("fp16 but no bf16", _no_bfloat16, missing=lambda each: (each[0], "bfloat16")),
    "no-backward": Question("Forward but no backward", _no_backward),
    "untested": Question("Registered but untested", _untested, "tested"),
    "registered-not-working": Question(
        "Registered but refused or wrong", _registered_not_working, "verified"
    ),
    "wrong": Question("Wrong", _in_state("failing"), "verified", needs_scanner=False),
    "refused": Question("Refused", _in_state(REFUSED), "verified", needs_scanner=False),
}
