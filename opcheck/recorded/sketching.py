"""Makes the sketch of a result, by which another commit's is seen to have drifted."""

import hashlib
import math
from enum import Enum

import numpy as np

from opcheck.core.dtypes import Array, ElementType, type_of, widen
from opcheck.core.sketch import Sketch
from opcheck.core.stream import Stream

SUMS = 3


class Detail(Enum):
    FORM = "the types and shapes"
    FINITE = "those, and which values are not finite"
    VALUES = "all"


def sketch_of(outputs: dict[str, Array], narrowest: ElementType, detail: Detail) -> Sketch:
    forms = [(name, each.dtype.name, each.shape) for name, each in outputs.items()]
    form = hashlib.sha256(repr(forms).encode())
    if detail is Detail.FORM:
        return Sketch(form.hexdigest()[:8])
    values = np.concatenate([widen(each).ravel().view(np.float64) for each in outputs.values()])
    is_finite = np.isfinite(values)
    if not is_finite.all():
        form.update(np.where(is_finite, 0, np.nan_to_num(values, nan=1, posinf=2, neginf=3)).tobytes())
    if detail is Detail.FINITE:
        return Sketch(form.hexdigest()[:8])
    # Past this, a square would overflow.
    values = np.clip(np.where(is_finite, values, 0), -1e150, 1e150)
    sums = tuple(math.fsum(values * Stream.named(f"sketch {at}").bell(values.size)) for at in range(SUMS))
    eps = max(each.eps for each in (narrowest, *map(type_of, outputs.values())) if not each.is_integer)
    noise = math.sqrt(eps) / 8  # an op of unknown condition may lose half its digits
    size = float(f"{np.linalg.norm(values):.3g}")
    return Sketch(
        form.hexdigest()[:8], tuple(float(f"{each:.12g}") for each in sums), size, float(f"{noise:.1g}")
    )
