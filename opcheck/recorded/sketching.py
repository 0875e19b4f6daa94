"""Makes the sketch of a result, by which another commit's is seen to have drifted."""

import hashlib
import math

import numpy as np

from opcheck.core.dtypes import Array, ElementType, type_of, widen
from opcheck.core.sketch import Sketch
from opcheck.core.stream import Stream

SUMS = 3
# Roundings, times what an op of unknown condition may make of them.
NOISE = {False: 256, True: 2**22}


def sketch_of(outputs: dict[str, Array], narrowest: ElementType, with_values: bool) -> Sketch:
    form = hashlib.sha256(
        repr([(name, each.dtype.name, each.shape) for name, each in outputs.items()]).encode()
    )
    if not with_values:
        return Sketch(form.hexdigest()[:8])
    values = np.concatenate(
        [np.zeros(0), *(widen(each).ravel().view(np.float64) for each in outputs.values())]
    )
    is_finite = np.isfinite(values)
    form.update(np.where(is_finite, 0, np.nan_to_num(values, nan=1, posinf=2, neginf=3)).tobytes())
    # Past this, a square would overflow.
    values = np.clip(np.where(is_finite, values, 0), -1e150, 1e150)
    sums = tuple(math.fsum(values * Stream.named(f"sketch {at}").bell(values.size)) for at in range(SUMS))
    eps = max(each.eps for each in (narrowest, *map(type_of, outputs.values())) if not each.is_integer)
    noise = min(eps * NOISE[eps < 1e-10], 8 * math.sqrt(eps), 0.05)
    size = float(f"{np.linalg.norm(values):.3g}")
    return Sketch(
        form.hexdigest()[:8], tuple(float(f"{each:.12g}") for each in sums), size, float(f"{noise:.1g}")
    )
