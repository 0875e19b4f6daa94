"""Laying squares out as a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from dashboard.coverage.lines import Lines
from dashboard.coverage.snapshots import Kernel, Square
from opcheck.registry.cells import DEVICES

DTYPES = (
    "float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "complex128", "complex64",
    "int64", "int32", "int16", "int8", "uint8", "bool",
)  # fmt: skip
MISSING = "missing"
"""The state of a square that is drawn only because a question asks for it."""
_MOST_COLUMNS = {"worded": 12, "roomy": 24}


@dataclass(frozen=True)
class Row:
    """`marked` squares answer the question that was asked."""

    kernel: Kernel
    states: Mapping[Square, str]
    marked: Collection[Square] = ()
    lines: Lines | None = None
    label: str = ""
    changes: int = 0


@dataclass
class HeatMap:
    rows: Sequence[Row]
    columns: list[Square] = field(init=False)

    def __post_init__(self) -> None:
        self.columns = in_order({square for row in self.rows for square in row.states})

    @property
    def devices(self) -> list[tuple[str, int]]:
        """Each with its number of columns."""
        return [(device, len(list(run))) for device, run in groupby(self.columns, key=lambda each: each[0])]

    @property
    def layout(self) -> str:
        """The style sheet's class for a map of few columns."""
        return next((name for name, most in _MOST_COLUMNS.items() if len(self.columns) <= most), "")

    @property
    def body(self) -> list[tuple[Row, list[tuple[Square, str, bool]]]]:
        return [
            (row, [(square, row.states.get(square, ""), square in row.marked) for square in self.columns])
            for row in self.rows
        ]


def in_order(squares: Iterable[Square]) -> list[Square]:
    return sorted(squares, key=lambda square: (rank(square[0], DEVICES), rank(square[1], DTYPES)))


def rank(name: str, order: Sequence[str]) -> tuple[int, str]:
    return order.index(name) if name in order else len(order), name
