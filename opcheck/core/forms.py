"""What the kinds of expectation have in common, for code that handles them in parts."""

from opcheck.core.bound import Close, Exact, Integers
from opcheck.core.dtypes import Shape
from opcheck.core.expectation import Expectation
from opcheck.ops.fused_norms import Quantized


def shape_of(expectation: Expectation) -> Shape:
    inner = expectation.real if isinstance(expectation, Quantized) else expectation
    if not isinstance(inner, Close | Exact | Integers):
        raise TypeError(f"{type(inner).__name__} cannot be judged in parts")
    return inner.value.shape


def real_part(expectation: Expectation) -> tuple[Close | None, float]:
    """The bounded value, unless the output is exact, and the factor by which it is quantised, if it is."""
    if isinstance(expectation, Quantized):
        return expectation.real, expectation.scale
    return (expectation if isinstance(expectation, Close) else None), 0.0
