"""A framework of one op, whose code and adapter each test writes."""

import sys
import textwrap
from dataclasses import replace

from opcheck.core.selection import Selection
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite

FIRST, SECOND, THIRD = IDS = tuple(
    f"sum/forward/float32/{name}" for name in ("basic", "single-row", "odd-width")
)

FRAMEWORK = """
import os, signal, sys, time

def before(x):
    pass

def total(x, axis, keepdim):
    before(x)
    return x.sum(axis, keepdims=keepdim)
"""
ADAPTER = """
import toy

FRAMEWORK = "toy"

def to_tensor(array, dtype, requires_grad):
    return array

def to_numpy(tensor):
    return tensor

def op_sum(x, axis, keepdim):
    return toy.total(x, axis, keepdim)
"""


def create_toy(folder, /, code="", adapter="", **settings):
    """`code` and `adapter` are appended to the working ones, and so may replace any part."""
    checkout = folder / "checkout"
    checkout.mkdir(parents=True, exist_ok=True)
    (checkout / "toy.py").write_text(FRAMEWORK + textwrap.dedent(code))
    (folder / "adapter.py").write_text(ADAPTER + textwrap.dedent(adapter))
    return replace(Launch(str(folder / "adapter.py"), sys.executable, paths=(checkout,)), **settings)


def run_toy(launch, ids=IDS, repeats=1, **options):
    return run_suite(launch, Selection(ids=ids, repeats=repeats), **options)


def statuses(report):
    return [case.status for case in report.cases]


def on_second_case(statement):
    return f"def before(x):\n    if len(x) == 1:\n        {statement}\n"
