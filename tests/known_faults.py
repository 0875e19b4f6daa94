"""The faults of docs/faults.csv that the quick tier shows by itself, on the wheels that CI installs."""

import csv
import re
from pathlib import Path

VERSIONS = {"torch": "2.13.0", "paddle": "3.3.1"}


def _rows(target):
    with (Path(__file__).parents[1] / "docs/faults.csv").open(encoding="utf-8", newline="") as file:
        plain = [row for row in csv.DictReader(file) if row["target"] == target and not row["needs"]]
    return [row for row in plain if VERSIONS[target] in row["versions"].split()]


def cases(target):
    return [row["case"] for row in _rows(target)]


def ops(target):
    """Those of the cases, and those that a fault's text names as sharing its cause."""
    named = {name for row in _rows(target) for name in re.findall(r"`(\w+)`", row["fault"])}
    return named | {case.partition("/")[0] for case in cases(target)}
