"""Gradient-boosted trees, stored as arrays and evaluated with NumPy alone."""

from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
_ROWS_AT_ONCE = 512  # keeps the working arrays in the processor's cache


@dataclass(frozen=True)
class Forest:
    """All arrays but `roots` have an entry per node. A leaf is both of its own children."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: Matrix
    children: NDArray[np.int32]
    value: Matrix

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})

    def predict(self, rows: NDArray[np.float32]) -> Matrix:
        sums = np.zeros(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = slice(start, start + _ROWS_AT_ONCE)
            sums[chunk] = self.value[self._leaves(rows[chunk])].sum(axis=1)
        return sums

    def _leaves(self, rows: NDArray[np.float32]) -> NDArray[np.int32]:
        values = rows.ravel()
        offsets = np.arange(len(rows))[:, None] * rows.shape[1]
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            right = values.take(offsets + self.feature.take(nodes)) > self.threshold.take(nodes)
            below = self.children.take(2 * nodes + right)
            if np.array_equal(below, nodes):
                return nodes
            nodes = below


@cache
def shipped(name: str) -> Forest:
    with (files("changes.split") / "model" / f"{name}.npz").open("rb") as stored:
        return Forest(**np.load(stored))
