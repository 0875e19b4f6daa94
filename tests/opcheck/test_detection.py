"""The suite against itself. benchmarks/suite_detection.py does the same over 20 seeds."""

import sys

import pytest

from opcheck.core.selection import Selection
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.sample.orders import ORDERS
from opcheck.sample.planted import FAULTS
from opcheck.sample.source import source, write
from opcheck.suite import select
from tests.opcheck.sample_ops import SAMPLE_OPS


class Caught(Exception):
    """The rest of the op's cases need not run."""


def run(folder, edits, selection, **options):
    write(source(edits), folder)
    report = run_suite(Launch("sample", sys.executable, paths=(folder,)), selection, **options)
    assert not report.import_error
    return report.cases


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught(tmp_path, name):
    fault = FAULTS[name]

    def look(case):
        # An edit that merely raised would be caught by any suite.
        if case.status == ("error" if "divides by zero" in name else "wrong"):
            raise Caught

    with pytest.raises(Caught):
        run(tmp_path, fault.edits, Selection(ops=(fault.op,)), on_result=look)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(ORDERS)))
def test_a_right_implementation_passes_every_case(tmp_path, name, seed):
    cases = run(tmp_path, ORDERS[name], Selection(seed=seed, ops=SAMPLE_OPS))
    plain = {case.id for case in select(Selection(ops=SAMPLE_OPS)) if case.op.plain(case.setup)}
    assert [case for case in cases if case.status != ("pass" if case.id in plain else "unsupported")] == []
