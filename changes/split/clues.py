"""Guessing from a failed check's output which edits it lacks. A wrong guess costs a check, and no more."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from changes.split.edits import Edit
from changes.split.facts import Facts
from changes.split.names import identifiers
from changes.split.paths import Role, role, stem
from changes.split.plans import Unit
from changes.split.printable import one_line
from changes.split.trials import Units

_COMPLAINT = re.compile(
    r"(error|exception)\b|undefined|unresolved|cannot|not found|no such|missing|multiple def", re.IGNORECASE
)
_PATH = re.compile(r"[^\s\"'`‘’:,()<>]+")
_NOISE = re.compile(r"0x\w+|\d+")
_COMPLAINTS = 3
"""What follows the first few errors mostly follows from them."""
_NEARBY_LINES = 8
_LONGEST_LINE = 1000
_LONGEST_COMPLAINT = 160
_OWNER = 4.0
_NAMED = 3.0
_NAMED_ONLY = 0.5
"""The file that an error is in is seldom the cure, unless its edit has the error's names."""


def complaint(output: str) -> str:
    """The line that best says what failed."""
    lines = _lines(output)
    return one_line(lines[_complaints(lines)[0]])[:_LONGEST_COMPLAINT] if lines else ""


def same_failure(one: str, other: str) -> bool:
    """Times, addresses and line numbers aside."""
    one, other = (_NOISE.sub("", "\n".join(line for line, _ in _weighed(each))) for each in (one, other))
    return one == other


def _lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in output.splitlines() if line.strip()]


def _complaints(lines: Sequence[str]) -> list[int]:
    """An indented line is mostly source that a traceback or a compiler quotes."""
    found = [number for number, line in enumerate(lines) if _COMPLAINT.search(line)]
    return ([each for each in found if not lines[each][0].isspace()] or found)[:_COMPLAINTS] or [
        len(lines) - 1
    ]


def _weighed(output: str) -> Iterator[tuple[str, float]]:
    lines = _lines(output)
    complaints = _complaints(lines)
    for number, line in enumerate(lines):
        if (distance := min(abs(number - each) for each in complaints)) <= _NEARBY_LINES:
            yield line, 1 / (1 + distance)


@dataclass(frozen=True)
class Clues:
    files: Mapping[str, tuple[Edit, Facts]]

    def suspects(self, output: str, shares: Sequence[Units]) -> list[Units]:
        """Of `shares`, each some units of one file, those that the output points at. The likeliest first."""
        names: dict[str, float] = defaultdict(float)
        paths: dict[str, float] = defaultdict(float)
        for line, weight in _weighed(output):
            for word in _PATH.findall(line):
                steps = word.split("/")
                for path in ("/".join(steps[start:]) for start in range(len(steps))):
                    paths[path] = max(paths[path], weight)
                for name in identifiers(steps[-1].encode(errors="replace")):
                    names[name] = max(names[name], weight)

        told = {share: self._told(share) for share in shares if next(iter(share)).path in self.files}
        holders = Counter(held for own in told.values() for held in own.items())
        scores = {}
        for share, own in told.items():
            facts = self.files[next(iter(share)).path][1]
            shared = sorted(own.keys() & names.keys())
            score = sum(names[name] * own[name] / holders[name, own[name]] for name in shared)
            named = max(paths[facts.path], paths[facts.old_path])
            scores[share] = score + named * (_NAMED * score + _NAMED_ONLY)
        return sorted(filter(scores.__getitem__, scores), key=lambda share: -scores[share])

    def _told(self, share: Units) -> dict[str, float]:
        """The names on its changed lines. Those that it defines, or whose file it brings, weigh more."""
        edit, facts = self.files[next(iter(share)).path]
        hunks = [unit.hunk for unit in share if unit.hunk]
        names = dict.fromkeys(identifiers(edit.removed_by(hunks) + b"\n" + edit.added_by(hunks)), 1.0)
        added = {line for hunk in hunks for line in range(hunk.new_start, hunk.new_stop)}
        names |= {each.name: _OWNER for each in facts.defined if each.line in added}
        if role(facts.path) == Role.BUILD:  # it brings what the sources that it names define
            built = (
                other
                for _, other in self.files.values()
                if other.status in "AR" and stem(other.path) in names
            )
            names |= {each.name: _OWNER for other in list(built) for each in other.defined}
        return names | ({stem(facts.path): _OWNER} if facts.status in "AR" else {})

    def strands(self, share: Sequence[Unit]) -> list[Units]:
        """One file's units, in groups that can move apart and leave no function or name half changed."""
        if share[0].path not in self.files or self.files[share[0].path][1].status != "M":
            return [frozenset(share)]
        edit, facts = self.files[share[0].path]
        groups = DisjointSet(share)
        first: dict[object, Unit] = {}
        for unit in share:
            if hunk := unit.hunk:
                names = set(identifiers(edit.removed_by([hunk]) + b"\n" + edit.added_by([hunk])))
                around = [each for each in facts.around if each.start <= hunk.new_start < each.stop]
                for tie in (*names & (facts.fresh | facts.gone), *around[-1:]):
                    groups.merge(unit, first.setdefault(tie, unit))
        return list(dict.fromkeys(frozenset(groups.subset(unit)) for unit in share))
