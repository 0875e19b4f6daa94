"""A tolerance as it is written, and whether one allows more than another."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from changes.triage.source import squeezed

NUMBER = re.compile(r"(?<![\w.])(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?=[fF]?\b)")
_ENTRY = re.compile(rf"[{{,]([^{{,:]+):({NUMBER.pattern})")
_NOT_A_VALUE = re.compile(r"""\bif\b.*?\belse\b|^[^?]*\?|(?<=\w)\[[^\]]*\]|"[^"]*"|'[^']*'""", re.DOTALL)
_POWER_OF_TEN = re.compile(r"\b10(?:\.0)?\s*\*\*\s*\(?(-\d+)\)?")
_COUNTS_DIGITS = ("places", "decimal")


@dataclass(frozen=True)
class Tolerance:
    name: str
    written: str
    offset: int = 0
    is_default: bool = False

    @cached_property
    def values(self) -> tuple[float, ...]:
        """Larger is looser. A choice, as by dtype, has several; a formula has none."""
        code = _POWER_OF_TEN.sub(r"1e\1", _NOT_A_VALUE.sub(" , ", self.written))
        sign = -1 if self.name in _COUNTS_DIGITS else 1
        numbers = [float(each) for each in NUMBER.findall(code)]
        rest = NUMBER.sub("", code)
        if not re.search(r"[-+*/]", rest):
            return tuple(sign * each for each in numbers)
        return () if rest.strip("* f") else (sign * math.prod(numbers),)

    def exceeds(self, other: "Tolerance") -> bool:
        mine, theirs = squeezed(self.written), squeezed(other.written)
        if (table := dict(_ENTRY.findall(mine))) and (known := dict(_ENTRY.findall(theirs))):
            return any(float(value) > float(known.get(key, "inf")) for key, value in table.items())
        if not (self.values and other.values):
            (factor, scaled), (old_factor, old_scaled) = _factored(mine), _factored(theirs)
            return scaled == old_scaled and factor > old_factor
        if NUMBER.sub("", mine) == NUMBER.sub("", theirs):
            return any(map(_is_more, self.values, other.values))
        return _is_more(max(self.values), max(other.values))


def _is_more(new: float, old: float) -> bool:
    return new > old and not math.isclose(new, old)


def _factored(product: str) -> tuple[float, list[str]]:
    factors = product.split("*")
    numbers = [each for each in factors if NUMBER.fullmatch(each)]
    return math.prod(map(float, numbers)), [each for each in factors if each not in numbers]
