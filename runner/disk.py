"""Whether this host has room to run. What fails on a full disk says nothing about the commit."""

import logging
import math
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from runner.protocol import Ending, Outcome

logger = logging.getLogger(__name__)

LEAST_FREE_BYTES = 32 << 20
LEAST_FREE_FILES = 1000
LOW_BYTES = 1 << 30
LOW_FILES = 20_000
REST_SECONDS = 30
"""After a run has had no room. Removing its folder frees some, so measuring would not show the trouble."""
FULL = "The runner's disk is full."
# The system's words, for a disk and for a quota, and SQLite's, in which some frameworks keep their kernels.
_NO_ROOM = re.compile(
    "no space left on device|dis[ck] quota exceeded|database or disk is full", re.IGNORECASE
)


@dataclass(frozen=True)
class Room:
    """What is free on a file system. It is infinite where that does not count its blocks or its files."""

    device: int
    bytes: float
    files: float

    @classmethod
    def at(cls, path: Path) -> Self:
        existing = next(each for each in (path, *path.parents) if each.exists())
        disk = os.statvfs(existing)
        return cls(
            existing.stat().st_dev,
            disk.f_bavail * disk.f_frsize if disk.f_blocks else math.inf,
            disk.f_favail if disk.f_files else math.inf,
        )

    @property
    def is_full(self) -> bool:
        return self.bytes < LEAST_FREE_BYTES or self.files < LEAST_FREE_FILES

    @property
    def is_low(self) -> bool:
        return self.bytes < LOW_BYTES or self.files < LOW_FILES


def had_no_room(outcome: Outcome) -> str:
    """The words in which it says so, if it does."""
    said = filter(None, map(_NO_ROOM.search, (outcome.problem, outcome.log, outcome.report)))
    return next((match[0] for match in said), "")


def handed_back(outcome: Outcome) -> Outcome:
    return Outcome(ending=Ending.LOST, problem=f"{FULL} {had_no_room(outcome)}".strip(), log=outcome.log)


class Disk:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rests_until = -math.inf

    @property
    def fault(self) -> str:
        """Empty while the host is in service."""
        return FULL if time.monotonic() < self._rests_until or self._is_full() else ""

    def vouch_for(self, outcome: Outcome) -> Outcome:
        """The outcome, or a lost one if the run had no room. Call it before the run's folder is removed."""
        if not (self._is_full() or had_no_room(outcome)):
            return outcome
        self._rests_until = time.monotonic() + REST_SECONDS
        logger.error("Out of service. %s", FULL)
        return handed_back(outcome)

    def _is_full(self) -> bool:
        return Room.at(self._folder).is_full
