"""Whether this host has room to run. What fails on a full disk says nothing about the commit."""

import logging
import math
import os
import re
import time
from pathlib import Path

from runner.protocol import Ending, Outcome

logger = logging.getLogger(__name__)

LEAST_FREE_BYTES = 32 << 20
LEAST_FREE_FILES = 1000
REST_SECONDS = 30
"""After a run has had no room. Removing its folder frees some, so measuring would not show the trouble."""
FULL = "The runner's disk is full."
# The system's words, for a disk and for a quota, and SQLite's, in which some frameworks keep their kernels.
_NO_ROOM = re.compile(
    "no space left on device|dis[ck] quota exceeded|database or disk is full", re.IGNORECASE
)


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
        disk = os.statvfs(next(each for each in (self._folder, *self._folder.parents) if each.exists()))
        # A file system that does not count its blocks or its files gives 0 for their total.
        return bool(
            (disk.f_blocks and disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES)
            or (disk.f_files and disk.f_favail < LEAST_FREE_FILES)
        )
