"""Which cases of a run reached the code that a change edits."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from operator import add


@dataclass(frozen=True)
class WatchedFile:
    path: str
    """In the repository. An installed copy is known by the end of that, and by its content."""
    digest: str
    lines: tuple[int, ...]
    """On each begins a statement, or a lambda's body."""


@dataclass(frozen=True)
class Watch:
    """What a run is to look out for."""

    files: tuple[WatchedFile, ...] = ()
    kernels: bool = False

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(astuple(self)).encode()).hexdigest()[:16]

    @property
    def places(self) -> list[str]:
        return [place(file.path, line) for file in self.files for line in file.lines]


@dataclass(frozen=True)
class Footprint:
    """Of one case."""

    lines: tuple[int, ...] = ()
    """Numbered as in `Watch.places`."""
    kernels: tuple[str, ...] = ()
    """Each as its name, a space and its dtype."""
    unprobed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tally:
    """The cases that reached a line, or that dispatched a kernel."""

    place: str
    cases: int = 0
    """Those that worked or failed. One that was refused or skipped has checked nothing."""
    passed: int = 0
    other_ops: tuple[str, ...] = ()
    """The ops of those that did not pass."""


@dataclass(frozen=True)
class Trace:
    watch: str
    """The watch's digest."""
    ops: tuple[str, ...] = ()
    """Those that ran under it."""
    cases: int = 0
    """How many reached any watched line."""
    lines: tuple[Tally, ...] = ()
    kernels: tuple[Tally, ...] = ()
    """Empty where the adapter cannot tell."""
    unprobed: tuple[str, ...] = ()
    """Watched files that were imported with other content, as when a build rewrites one."""


def place(path: str, line: int) -> str:
    return f"{path}:{line}"


def joined(stored: Trace | None, fresh: Trace | None) -> Trace | None:
    """Of a report that was put together from two. A case that both may hold counts once."""
    if not (stored and fresh and stored.watch == fresh.watch):
        return fresh or stored
    both: Callable[[int, int], int] = add if set(stored.ops).isdisjoint(fresh.ops) else max

    def tallies(old: Iterable[Tally], new: Iterable[Tally]) -> tuple[Tally, ...]:
        found = {each.place: each for each in old}
        for each in new:
            other = found.get(each.place, Tally(each.place))
            found[each.place] = Tally(
                each.place,
                both(each.cases, other.cases),
                both(each.passed, other.passed),
                _union(each.other_ops, other.other_ops),
            )
        return tuple(found.values())

    return Trace(
        fresh.watch,
        _union(stored.ops, fresh.ops),
        both(stored.cases, fresh.cases),
        tallies(stored.lines, fresh.lines),
        tallies(stored.kernels, fresh.kernels),
        _union(stored.unprobed, fresh.unprobed),
    )


def _union(one: Iterable[str], other: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({*one, *other}))
