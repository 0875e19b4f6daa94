"""Which cases to run. Free of NumPy, so that a server can name cases without loading the suite."""

from dataclasses import dataclass
from enum import StrEnum

DRAWN = "/fuzz-v"
"""The id of every case that the fuzzer draws holds this."""


def is_api(op: str) -> bool:
    """Recorded calls go by their API's dotted name, and no declared op has a dot."""
    return "." in op


class Tier(StrEnum):
    QUICK = "quick"
    FULL = "full"
    LARGE = "large"
    MODEL = "model"

    @property
    def in_slabs(self) -> bool:
        """Its tensors stay in the framework, and are judged a slab at a time: on a GPU, by our kernels."""
        return self in (Tier.LARGE, Tier.MODEL)


@dataclass(frozen=True)
class Selection:
    """The cases of `tier` whose id contains `keyword`, narrowed to `ids` and `ops` where those are given."""

    tier: Tier = Tier.QUICK
    keyword: str = ""
    ids: tuple[str, ...] = ()
    repeats: int = 1
    seed: int = 0
    ops: tuple[str, ...] = ()
    first: tuple[str, ...] = ()
    """Ops to run before the others. It changes no case."""
    finds: tuple[str, ...] = ()
    """Ids of drawn cases that count as the quick and the full tier's. One that cannot be made is left out."""
    basic_calls: bool = False
    """Of the recorded calls, only each API's first, as it was recorded."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "tier", Tier(self.tier))
