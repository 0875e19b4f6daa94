"""Whether a case fits, told before the kernel's out-of-memory killer tells it."""

import math
import os
from contextlib import suppress
from pathlib import Path

from opcheck.core.case import Case
from opcheck.core.op import Trait

CGROUP = Path("/sys/fs/cgroup")
# For the window and the oracle's slab, or for the reference kernels' slab.
JUDGE_BYTES = 2**30
# An op that is written as several holds about three float32 tensors in between.
TEMPORARY_BYTES = 12


def shortage(case: Case, host: int, device: int | None) -> str:
    """What the case needs and cannot have, or "". `device` is a GPU's free memory."""
    sizes = [operand.blank.count * operand.blank.stored.numpy.itemsize for operand in case.operands()]
    elements = math.prod(case.setup.shape)
    computes = Trait.READS_VALUES in case.op.traits
    outputs = sum(sizes) if computes else 0
    if not (sizes or computes):
        outputs = elements * case.setup.dtype.numpy.itemsize
    # An adapter may need each tensor as a NumPy array too.
    staging = max(*sizes, outputs, 0)
    if device is None:
        needs = [("memory", sum(sizes) + outputs + staging + computes * elements * TEMPORARY_BYTES, host)]
    else:
        # A GPU that runs short of temporaries says so, and harms nothing.
        needs = [("device memory", sum(sizes) + outputs, device), ("memory", staging, host)]
    for kind, needed, free in needs:
        if needed + JUDGE_BYTES > free:
            needed_gib, free_gib = (needed + JUDGE_BYTES) / 2**30, free / 2**30
            return f"Needs about {needed_gib:.1f} GiB of {kind}, and {free_gib:.1f} are free"
    return ""


def host_memory(limit: int | None) -> int:
    """The least of what the machine, its container and the launch allow."""
    found = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *filter(None, [limit])]
    with suppress(OSError, KeyError):
        found.append(_table(Path("/proc/meminfo"))["MemAvailable:"] * 1024)
    with suppress(OSError, KeyError, ValueError):  # the limit of an unlimited container reads "max"
        found.append(int((CGROUP / "memory.max").read_text()) - _table(CGROUP / "memory.stat")["anon"])
    return min(found)


def _table(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
