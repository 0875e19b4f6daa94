"""The ways to launch a norm or a softmax, among which the tuner chooses."""

from dataclasses import dataclass
from enum import StrEnum

from opcheck.core.dtypes import BF16, F32

# The kernels judge in float32 and are timed in bfloat16. Other types, and odd widths, have one way.
TUNED_DTYPES = (BF16, F32)


class Path(StrEnum):
    HELD = "held"
    """A row stays in registers. Backward, the parameters' gradients are summed in shared memory."""
    NARROW = "narrow"
    """Backward, with those sums in registers too."""
    BANDED = "banded"
    """One launch reads each row twice, the second time from L2."""
    STREAMED = "streamed"
    """A launch for the sums, and another to apply them. It fits any shape."""


@dataclass(frozen=True)
class Candidate:
    """`depth` multiplies the loads that a thread has in flight. `blocks` stay resident on each processor."""

    path: Path
    threads: int = 256
    depth: float = 1
    blocks: int = 1

    @property
    def name(self) -> str:
        return f"{self.path}-{self.threads}-depth-{self.depth:g}-blocks-{self.blocks}"

    def kernel(self, stem: str) -> str:
        return stem if self.path is Path.HELD else f"{stem}_{self.path}"


STREAMED = Candidate(Path.STREAMED)
BANDED = tuple(
    Candidate(Path.BANDED, threads, depth, blocks)
    for threads, depth, blocks in ((512, 1, 1), (512, 1, 2), (512, 2, 1), (256, 2, 2))
)
# The first of each is the default, and STREAMED takes what that cannot.
FORWARD = (
    *(Candidate(Path.HELD, threads, depth) for depth in (1, 0.5) for threads in (256, 128, 512)),
    *BANDED,
    STREAMED,
)
BACKWARD = (
    # Large blocks leave few partial sums of the weight's gradient.
    *(Candidate(Path.HELD, threads) for threads in (512, 256, 1024)),
    *(Candidate(Path.NARROW, 256, depth, blocks) for depth, blocks in ((1, 2), (1, 4), (2, 1), (2, 2))),
    *BANDED,
    STREAMED,
)
# A backward pass that sums no columns is launched as a forward one. Its threads hold half as much already.
BACKWARD_BY_ROW = tuple(each for each in FORWARD if each.depth >= 1)


def candidates(backward: bool, resident: bool = True) -> tuple[Candidate, ...]:
    """`resident` is whether a backward pass keeps its blocks for many rows, as one that sums columns does."""
    return (BACKWARD if resident else BACKWARD_BY_ROW) if backward else FORWARD
