"""The large tier's cases, at sizes that a test can afford."""

from dataclasses import replace

from opcheck.selection import Selection, Tier
from opcheck.suite import select


def shrunk(case):
    rest = tuple(size if size <= 96 else 8 + size % 8 for size in case.setup.shape[1:])
    return replace(case, setup=replace(case.setup, shape=(11 if rest else 2003, *rest)))


LARGE = select(Selection(Tier.LARGE))
# Once shrunk, the two limits give the same case.
SHRUNK = [shrunk(case) for case in LARGE if "2e32" not in case.name]
