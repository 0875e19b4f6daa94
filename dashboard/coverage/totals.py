"""A thousand ops at a glance: how many work in each dtype on each device."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from dashboard.coverage.heatmap import in_order
from dashboard.coverage.matrix import SUPPORT, Matrix
from dashboard.coverage.snapshots import Kernel, Square


@dataclass(frozen=True)
class Total:
    device: str
    dtype: str
    works: int
    wrong: int
    refused: int
    not_tried: int


def totals_of(matrix: Matrix, rows: Iterable[tuple[Kernel, Collection[Square]]]) -> list[Total]:
    """Of the given squares of each row, on the devices and in the dtypes where anything ran."""
    counts: dict[Square, Counter[str]] = defaultdict(Counter)
    for kernel, squares in rows:
        states = matrix.checked(kernel)
        for square in squares:
            counts[square][SUPPORT[states[square]]] += 1
    order = dict.fromkeys(SUPPORT.values())
    totals = (Total(*square, *(counts[square][each] for each in order)) for square in in_order(counts))
    return [each for each in totals if each.works or each.wrong or each.refused]
