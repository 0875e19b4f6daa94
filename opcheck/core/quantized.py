"""An output that is a bounded value, rounded to int8."""

from dataclasses import dataclass, replace

import numpy as np

from opcheck.core.bound import Close, Integers
from opcheck.core.dtypes import Array
from opcheck.core.expectation import Finding, Precision
from opcheck.core.report import Status

INT8_LIMIT = 127


@dataclass(frozen=True)
class Quantized:
    """clip(round(`real` · `scale`)). Near a half, the real value's own error may tip it either way."""

    real: Close
    scale: float
    optional: bool = False

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        # What a NaN becomes as an integer is not defined.
        undefined = np.where(np.isfinite(self.real.value), 0, np.inf)
        value = np.clip(np.nan_to_num(self.real.value) * self.scale, -INT8_LIMIT, INT8_LIMIT)
        bound = 0.5 + self.real.slack(precision) * self.scale + undefined
        strict = Integers(value, ("int8",), bound).check(name, got, precision)
        loose = Integers(value, ("int8",), bound + self.real.allowance(precision) * self.scale)
        if strict.status is Status.WRONG and loose.check(name, got, precision).status is Status.PASS:
            return replace(strict, status=Status.IMPRECISE)
        return strict
