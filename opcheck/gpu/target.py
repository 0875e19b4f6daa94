"""What a launch has to know about a GPU."""

import re
from dataclasses import dataclass

from opcheck.core.errors import BadInput

BACKENDS = ("cuda", "rocm")
MAX_THREADS = 1024


@dataclass(frozen=True)
class Target:
    """`shared_bytes` is the most shared memory that one block can ask for."""

    architecture: str
    processors: int
    shared_bytes: int
    name: str = ""
    l2_bytes: int = 0

    @property
    def wave(self) -> int:
        return wave_of(self.architecture)

    def max_blocks(self, lanes: int) -> int:
        """In a grid's first dimension, of blocks that are `lanes` wide. HIP counts threads, in 32 bits."""
        return 2**31 - 1 if backend_of(self.architecture) == "cuda" else min(2**31 - 1, (2**32 - 1) // lanes)


def backend_of(architecture: str) -> str:
    if re.fullmatch(r"sm_\d{2,3}[af]?", architecture):
        return "cuda"
    if re.fullmatch(r"gfx\d{1,2}[0-9a-f]{2}", architecture):
        return "rocm"
    raise BadInput(f"{architecture!r} is not an architecture such as sm_90 or gfx90a.")


def wave_of(architecture: str) -> int:
    """GCN and CDNA, up to gfx9, have waves of 64. RDNA runs HIP in waves of 32."""
    return 64 if re.fullmatch(r"gfx\d\w\w", architecture) else 32
