"""The cases of the large and model tiers, at sizes that a test can afford."""

import re
from dataclasses import replace

from opcheck.core.selection import Selection, Tier
from opcheck.suite import select


def resized(case, shape):
    return replace(case, setup=replace(case.setup, shape=shape))


def shrunk(case):
    if case.op.name == "rope":
        return resized(case, (11, 3, 5, 16))
    if len(case.setup.shape) == 4:
        return resized(case, (11, 3, 3, 64) if case.attributes["channels_last"] else (11, 64, 3, 3))
    rest = tuple(size if size <= 96 else 8 + size % 8 for size in case.setup.shape[1:])
    return resized(case, (11 if rest else 2003, *rest))


LARGE, MODEL = (select(Selection(tier)) for tier in (Tier.LARGE, Tier.MODEL))
# Once shrunk, the two limits give the same case, and so do the model tier's widths.
SHRUNK = [shrunk(case) for case in LARGE if "2e32" not in case.name]
SHRUNK_MODEL = [
    shrunk(case)
    for case in MODEL
    if re.search(r"-(4096x(1x)?4096|8x|4099x3072)", case.name) or case.op.name == "cross_entropy"
]
