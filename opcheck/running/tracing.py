"""Taking each case's footprint from the framework's process, and summing them up."""

import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import Generic, TypeVar

from opcheck.core.report import CaseResult, Status
from opcheck.core.trace import Footprint, Tally, Trace, Watch

T = TypeVar("T", int, str)

MOST_KERNELS = 20_000
_KERNEL = re.compile(r"\w{1,100} \w{0,20}", re.ASCII)


class Tracer:
    """The parent's side of the harness's probes."""

    def __init__(self, watch: Watch, folder: Path) -> None:
        self._files, self._lines = watch.files, len(watch.places)
        self._blank = bytes(self._lines + len(self._files))
        self._kernels: set[str] = set()
        self.marks = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115 (its framework closes it)
        self.marks.write(self._blank)
        self.settings = folder / "watch.json"
        self.settings.write_text(json.dumps(asdict(watch) | {"marks": self.marks.fileno()}), "utf-8")

    def note(self, kernels: object) -> None:
        if isinstance(kernels, list):
            self._kernels.update(filter(_KERNEL.fullmatch, map(str, kernels[:MOST_KERNELS])))

    def take(self, dtype: str) -> Footprint:
        """What was reached since the last call. A kernel whose dtype the adapter left out gets `dtype`."""
        marks = os.pread(self.marks.fileno(), len(self._blank), 0)
        os.pwrite(self.marks.fileno(), self._blank, 0)
        kernels, self._kernels = self._kernels, set()
        return Footprint(
            tuple(mark.start() for mark in re.finditer(b"\1", marks[: self._lines])),
            tuple({each + dtype * each.endswith(" ") for each in kernels}),
            tuple(file.path for file, mark in zip(self._files, marks[self._lines :], strict=False) if mark),
        )


class _Tallies(Generic[T]):
    def __init__(self) -> None:
        self.cases: Counter[T] = Counter()
        self.passed: Counter[T] = Counter()
        self.others: defaultdict[str, set[T]] = defaultdict(set)

    def add(self, result: CaseResult, places: Collection[T]) -> None:
        if _was_judged(result):
            self.cases.update(places)
        if result.status is Status.PASS:
            self.passed.update(places)
        else:
            self.others[result.op].update(places)

    def listed(self, name: Callable[[T], str]) -> tuple[Tally, ...]:
        ops: dict[T, list[str]] = {place: [] for place in self.cases}
        for op, places in sorted(self.others.items()):
            for place in places:
                ops.setdefault(place, []).append(op)
        return tuple(Tally(name(at), self.cases[at], self.passed[at], tuple(ops[at])) for at in sorted(ops))


class TraceBuilder:
    def __init__(self, watch: Watch) -> None:
        self._watch, self._cases = watch, 0
        self._lines, self._kernels = _Tallies[int](), _Tallies[str]()
        self._ops: set[str] = set()
        self._unprobed: set[str] = set()

    def add(self, result: CaseResult) -> CaseResult:
        """Gives it back without its footprint."""
        self._ops.add(result.op)
        if (footprint := result.footprint) is None:
            return result
        self._cases += bool(footprint.lines) and _was_judged(result)
        self._lines.add(result, footprint.lines)
        if len(self._kernels.cases) < MOST_KERNELS:
            self._kernels.add(result, footprint.kernels)
        self._unprobed.update(footprint.unprobed)
        return replace(result, footprint=None)

    def trace(self) -> Trace:
        return Trace(
            self._watch.digest,
            tuple(sorted(self._ops)),
            self._cases,
            self._lines.listed(self._watch.places.__getitem__),
            self._kernels.listed(str),
            tuple(sorted(self._unprobed)),
        )


def _was_judged(result: CaseResult) -> bool:
    return result.status.works or result.status.fails
