"""A few numbers that stand for a result, so that two reports can tell how far it moved."""

import math
from dataclasses import dataclass

# Below this, a result is rounding noise around zero, as the determinant of a singular matrix is.
NOTHING = 1e-12


@dataclass(frozen=True)
class Sketch:
    """`form` is a digest of the outputs' types and shapes, and of where they are not finite.

    `sums` are of all finite elements with random weights of variance 1, so their differences estimate
    the norm of a difference. `size` is the elements' own norm. A share of it under `noise` is only rounding.
    """

    form: str
    sums: tuple[float, ...] = ()
    size: float = 0.0
    noise: float = 0.0


def drift(before: Sketch | None, after: Sketch | None) -> float:
    """The change as a share of the result: 0 for none that counts, and infinite for one of form."""
    if before is None or after is None:
        return 0.0
    if before.form != after.form:
        return math.inf
    if not before.sums or len(before.sums) != len(after.sums):
        return 0.0
    distance = math.dist(before.sums, after.sums) / math.sqrt(len(before.sums))
    size = before.size or after.size
    is_change = size > 0 and distance > max(before.noise, after.noise) * size + NOTHING
    return distance / size if is_change else 0.0


def drift_in_words(share: float) -> str:
    if math.isinf(share):
        return "in shape, type, or which values are finite"
    return f"by about {share:.0%}" if 0.01 <= share < 100 else f"by about {share:.0e} of their size"
