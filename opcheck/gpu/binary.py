"""What a compiler makes of one source."""

from collections.abc import Mapping
from dataclasses import dataclass


class CompileError(Exception):
    """The message is the compiler's output."""


@dataclass(frozen=True)
class Entry:
    """`registers` is None where the compiler reports nothing. `spilled` is bytes a thread, stack included."""

    symbol: str
    registers: int | None
    spilled: int


@dataclass(frozen=True)
class Binary:
    """`entries` are by the kernel's expression."""

    image: bytes
    entries: Mapping[str, Entry]
