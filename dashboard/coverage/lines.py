"""Measured lines of some files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self


@dataclass(frozen=True)
class Lines:
    """`files` says of each measured line whether it ran."""

    files: Mapping[str, Mapping[int, bool]] = field(default_factory=dict)

    @classmethod
    def from_json(cls, files: Mapping[str, Sequence[Sequence[int]]]) -> Self:
        return cls(
            {path: dict.fromkeys(no, False) | dict.fromkeys(yes, True) for path, (yes, no) in files.items()}
        )

    @classmethod
    def merged(cls, several: Iterable["Lines"]) -> Self:
        """A line ran if it did in any of them."""
        files: dict[str, dict[int, bool]] = {}
        for path, lines in (item for each in several for item in each.files.items()):
            known = files.setdefault(path, {})
            known.update({line: ran or known.get(line, False) for line, ran in lines.items()})
        return cls(files)

    def as_json(self) -> dict[str, list[list[int]]]:
        return {
            path: [sorted(line for line in lines if lines[line] is ran) for ran in (True, False)]
            for path, lines in self.files.items()
            if lines
        }

    @property
    def measured(self) -> int:
        return sum(map(len, self.files.values()))

    @property
    def covered(self) -> int:
        return sum(sum(lines.values()) for lines in self.files.values())

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.covered // max(self.measured, 1)

    @property
    def by_file(self) -> list[tuple[str, "Lines"]]:
        return [(path, Lines({path: lines})) for path, lines in sorted(self.files.items())]

    @property
    def missed(self) -> str:
        """Such as "3, 7–12". Lines that were not measured do not break a run."""
        runs = (
            [line for line, _ in run]
            for lines in self.files.values()
            for ran, run in groupby(sorted(lines.items()), key=lambda item: item[1])
            if not ran
        )
        return ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
