"""Which candidate to launch at each width, as the tuner found it, kept for each architecture."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opcheck.core.case import Case
from opcheck.gpu import cache
from opcheck.gpu.candidates import STREAMED, Candidate, candidates

logger = logging.getLogger(__name__)


def pass_name(op: str, backward: bool, dtype: str) -> str:
    """The beginning of a case's id."""
    return f"{op}/{'backward' if backward else 'forward'}/{dtype}"


def pass_of(case: Case) -> str:
    return pass_name(case.op.name, case.setup.backward, case.setup.dtype)


@dataclass(frozen=True)
class Tuning:
    """Candidates' names, by pass and then by the width at which each won."""

    choices: Mapping[str, Mapping[int, str]] = field(default_factory=dict)

    def order(
        self, op: str, backward: bool, dtype: str, width: int, vector: int, resident: bool = True
    ) -> list[Candidate]:
        """To try until one fits. A choice also serves the narrower widths, down to the next that has one."""
        by_width = self.choices.get(pass_name(op, backward, dtype), {}) if vector > 1 else {}
        nearest = min((each for each in by_width if each >= width), default=0)
        known = candidates(backward, resident)
        return [*(each for each in known if each.name == by_width.get(nearest)), known[0], STREAMED]

    def choosing(self, name: str, width: int, candidate: Candidate) -> "Tuning":
        return Tuning({**self.choices, name: {**self.choices.get(name, {}), width: candidate.name}})


def path_for(architecture: str) -> Path:
    return cache.folder("tuning") / f"{architecture}.json"


def load(architecture: str) -> Tuning:
    """The defaults are right too, so a file that cannot be read stops nothing."""
    path = path_for(architecture)
    try:
        stored = json.loads(path.read_bytes())
        return Tuning({name: {int(width): row[width] for width in row} for name, row in stored.items()})
    except FileNotFoundError:
        return Tuning()
    except (OSError, ValueError, TypeError, AttributeError, LookupError) as error:
        logger.warning("The kernels run untuned, as %s cannot be read: %s", path, error)
        return Tuning()


def save(architecture: str, tuning: Tuning) -> None:
    cache.publish(path_for(architecture), json.dumps(tuning.choices, indent=1).encode())
