"""The planted faults that the checks of recorded calls catch, with no oracle.

    python -m benchmarks.recorded_detection

Each op of the sample gets the few calls that a docstring might show: its basic case, and its first variants.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from benchmarks.suite_detection import sample_cases
from opcheck.core.case import Case
from opcheck.core.dtypes import F32
from opcheck.core.report import Report
from opcheck.core.selection import Selection
from opcheck.core.verdict import Move, compare
from opcheck.recorded import calls
from opcheck.recorded.calls import Call, Tensor
from opcheck.recorded.choosing import CALLS_AN_API
from opcheck.running.harness.arguments import grouped
from opcheck.running.harness.recorded.plain import encode
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.sample.planted import FAULTS
from opcheck.sample.source import Edit, source, write

ADAPTER = 'EXTENDS = "sample"\nRECORD = ("minigrad",)\n'


def call_of(case: Case) -> Call:
    arrays = case.arrays()
    places: dict[str, Any] = {name: {"tensor": at} for at, name in enumerate(arrays)}
    plain = {name: encode(value, str) for name, value in case.attributes.items()}
    kwargs = dict.fromkeys(sorted(case.setup.absent)) | grouped(places, case.lists) | plain
    tensors = tuple(Tensor(each.shape, each.dtype.name, range=(-3, 3)) for each in arrays.values())
    return Call(f"minigrad.{case.op.name}", [], kwargs, tensors, ("float32",))


def sample_calls() -> Iterator[Call]:
    by_op = defaultdict(list)
    for case in sample_cases():
        is_shown = case.name in ("basic", *case.op.variants, *case.op.main_variants)
        if is_shown and case.setup.dtype is F32 and not case.setup.backward:
            by_op[case.op.name].append(case)
    for own in by_op.values():
        yield from map(call_of, islice(own, CALLS_AN_API))


def run(folder: Path, edits: Iterable[Edit], ops: Iterable[str]) -> Report:
    with tempfile.TemporaryDirectory() as checkout:
        write(source(edits), Path(checkout))
        launch = Launch(
            str(folder / "adapter.py"), sys.executable, paths=(Path(checkout),), calls_file=folder / "calls"
        )
        return run_suite(launch, Selection(ops=tuple(f"minigrad.{op}" for op in ops)))


def main() -> None:
    outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "adapter.py").write_text(ADAPTER)
        (folder / "calls").write_text(calls.dumps(sample_calls()))
        base = run(folder, (), {fault.op for fault in FAULTS.values()})
        for name, fault in track(FAULTS.items(), "faults", console=Console(stderr=True)):
            comparison = compare(base, run(folder, fault.edits, [fault.op]))
            moves = (move for move in (Move.REGRESSED, Move.RESULTS_CHANGED) if comparison.ids(move))
            outcomes[next(moves, "missed")].append(name)
    alarms = [case.id for case in base.cases if case.status.fails]
    print(f"With no fault, {len(alarms)} of {len(base.cases)} cases fail", *alarms)
    for outcome, names in outcomes.items():
        print(f"{outcome}: {len(names)} of {len(FAULTS)}", *(f"  {name}" for name in names), sep="\n")


if __name__ == "__main__":
    main()
