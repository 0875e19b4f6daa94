"""A label, and the one for a change's size."""

from dataclasses import dataclass
from enum import StrEnum

LONGEST_NAME = 50
"""GitHub's limit."""
_SIZES = (("XS", 10), ("S", 50), ("M", 250), ("L", 1000), ("XL", 5000))


class Kind(StrEnum):
    SIZE = "size"
    AREA = "area"
    OP = "op"
    DTYPE = "dtype"
    BACKEND = "backend"


@dataclass(frozen=True, slots=True)
class Label:
    kind: Kind
    value: str

    @property
    def name(self) -> str:
        """As on GitHub: `size/M`, `area/phi`, `op/layer_norm`, `dtype/bfloat16`, and plain `rocm`."""
        return (self.value if self.kind == Kind.BACKEND else f"{self.kind}/{self.value}")[:LONGEST_NAME]


def size_of(lines: int) -> str:
    return next((name for name, under in _SIZES if lines < under), "XXL")
