"""Planted faults that the quick tier catches, and right code that it blames, beside fixed tolerances.

    python benchmarks/suite_detection.py [--seeds 20]

Every rule sees the same outputs of the same cases. It catches a fault if it fails a case that it passes
without the fault.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from opcheck.core.bound import Close, Exact
from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F16, F32, F64, Array, DType, widen
from opcheck.core.expectation import Finding
from opcheck.core.judge import judge
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.running.adapter import find_adapter
from opcheck.running.framework import open_framework
from opcheck.running.launch import Launch
from opcheck.running.repro.excerpt import defined
from opcheck.sample.orders import ORDERS
from opcheck.sample.planted import FAULTS
from opcheck.sample.source import Edit, source, write
from opcheck.suite import select

Tolerances = Mapping[DType, tuple[float, float]]

OURS = "scaled bound"
FIXED: dict[str, Tolerances] = {
    "torch.testing": {F64: (1e-7, 1e-7), F32: (1.3e-6, 1e-5), F16: (1e-3, 1e-5), BF16: (1.6e-2, 1e-5)},
    "loose": {F64: (1e-5, 1e-5), F32: (1e-3, 1e-3), F16: (1e-2, 1e-2), BF16: (2e-2, 2e-2)},
}
RULES = (OURS, *FIXED)


def fails_fixed(case: Case, inputs: Mapping[str, Array], outputs: Mapping[str, Array], rule: str) -> bool:
    for name, expected in case.expect(inputs).items():
        if isinstance(expected, Close | Exact) and name in outputs:
            dtype = DType(outputs[name].dtype.name)
            if not np.allclose(
                widen(outputs[name]), dtype.round(expected.value), *FIXED[rule][dtype], equal_nan=True
            ):
                return True
    return False


def is_about_tolerance(case: Case, inputs: Mapping[str, Array], finding: Finding) -> bool:
    return bool(finding.mismatch) and isinstance(case.expect(inputs).get(finding.output), Close | Exact)


def alarms(edits: Iterable[Edit], cases: Iterable[Case], counted: set[Status]) -> set[tuple[str, str]]:
    """Each rule and case that it fails. Checks that involve no tolerance count for every rule."""
    found = set()
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        write(source(edits), Path(folder))
        with open_framework(Launch("sample", sys.executable, paths=(Path(folder),))) as framework:
            for case in cases:
                inputs = case.arrays()
                outputs = framework.call(case, inputs)
                finding = outputs if isinstance(outputs, Finding) else judge(case, inputs, outputs, "eager")
                failed = [OURS] if finding.status in counted else []
                if failed and not is_about_tolerance(case, inputs, finding):
                    failed += FIXED
                elif not isinstance(outputs, Finding):
                    failed += [rule for rule in FIXED if fails_fixed(case, inputs, outputs, rule)]
                found |= {(rule, case.id) for rule in failed}
    return found


def sample_cases(seed: int = 0) -> list[Case]:
    """The quick cases that the sample takes."""
    has = defined(find_adapter("sample").sources)
    cases = select(Selection(seed=seed))
    return [case for case in cases if f"op_{case.op.name}" in has and case.op.plain(case.setup)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds, console = range(parser.parse_args().seeds), Console(stderr=True)
    cases, failing = sample_cases(), {status for status in Status if status.fails}

    baseline, missed = alarms((), cases, failing), {rule: list[str]() for rule in RULES}
    for name, fault in track(FAULTS.items(), "faults", console=console):
        new = alarms(fault.edits, [case for case in cases if case.op.name == fault.op], failing) - baseline
        for rule in set(RULES) - {rule for rule, _ in new}:
            missed[rule].append(name)

    false, runs = Counter[str](), [(edits, seed) for edits in ORDERS.values() for seed in seeds]
    for edits, seed in track(runs, "right implementations", console=console):
        found = alarms(edits, sample_cases(seed), set(Status) - {Status.PASS})
        false.update(rule for rule, _ in found)
        for id in sorted(id for rule, id in found if rule == OURS):
            console.print(f"false alarm: {id}, seed {seed}")

    for rule in RULES:
        print(f"{rule}: catches {len(FAULTS) - len(missed[rule])} of {len(FAULTS)} faults;", end=" ")
        print(f"{false[rule]} false alarms in {len(runs) * len(cases)} cases")
        print(*(f"  misses: {name}" for name in missed[rule]), sep="\n")


if __name__ == "__main__":
    main()
