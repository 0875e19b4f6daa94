"""Holding the traces of a change's runs against the code that it edits."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from pydantic import BaseModel

from dashboard.exercised.plans import Kind, Piece, Plan
from opcheck.core.trace import Tally, Trace, place
from opcheck.registry.edited_kernels import EditedKernel

MOST_OPS_NAMED = 2


class Share(StrEnum):
    ALL = "all"
    SOME = "some"
    NONE = "none"
    UNKNOWN = "unknown"


class Mark(StrEnum):
    SUSPECT = "suspect"
    """Only cases that do not pass reach it, and some of them are of an op that regressed."""
    REACHED = "reached"
    UNREACHED = "unreached"
    UNTRACED = "untraced"
    AT_IMPORT = "at_import"
    GONE = "gone"

    @property
    def ran(self) -> bool:
        return self in (Mark.SUSPECT, Mark.REACHED)


class Marked(BaseModel, frozen=True):
    """Some lines, or a kernel."""

    path: str
    name: str
    mark: Mark
    cases: int = 0
    added: list[int] = []
    removed: list[int] = []
    dtypes: list[str] = []
    on: list[str] = []
    """A kernel's devices."""


class Outcome(BaseModel, frozen=True):
    share: Share | None = None
    """None where the change edits no source."""
    cases: int = 0
    """So many at least ran some of it."""
    variants: list[str] = []
    """Those that were traced."""
    marked: list[Marked] = []

    @cached_property
    def missed(self) -> list[Marked]:
        """One for each function and kernel of which nothing that was edited ran."""
        if self.share not in (Share.SOME, Share.NONE):
            return []
        marks = (Mark.UNREACHED, Mark.AT_IMPORT) if self.share is Share.NONE else (Mark.UNREACHED,)
        ran = {(each.path, each.name) for each in self.marked if each.mark.ran}
        missed = {(each.path, each.name): each for each in self.marked if each.mark in marks}
        named = [each for key, each in missed.items() if key not in ran]
        return [each for each in named if each.mark is Mark.UNREACHED] or named

    @property
    def suspects(self) -> list[Marked]:
        return [each for each in self.marked if each.mark is Mark.SUSPECT]

    @property
    def has_untraced(self) -> bool:
        return any(each.mark is Mark.UNTRACED for each in self.marked)

    @property
    def lines_reached(self) -> int:
        return self._lines(Mark.SUSPECT, Mark.REACHED)

    @property
    def lines_traced(self) -> int:
        return self._lines(Mark.SUSPECT, Mark.REACHED, Mark.UNREACHED)

    def _lines(self, *marks: Mark) -> int:
        return sum(len(each.added) + len(each.removed) for each in self.marked if each.mark in marks)


@dataclass(frozen=True)
class Traced:
    variant: str
    device: str
    trace: Trace
    is_whole: bool = True
    """It tells of every op that the run has."""

    @cached_property
    def lines(self) -> dict[str, Tally]:
        return {each.place: each for each in self.trace.lines}


def outcome_of(
    plan: Plan,
    kernels: Mapping[str, Sequence[EditedKernel]],
    runs: Sequence[Traced],
    regressed: Collection[str] = (),
    *,
    had_effect: bool = False,
) -> Outcome:
    """`regressed` are ops. Where the change `had_effect` on some case, it cannot be that none reached it."""
    if not plan.pieces:
        return Outcome()
    if not runs:
        return Outcome(share=Share.UNKNOWN)
    marked: list[Marked] = []
    for piece in plan.pieces:
        if own := kernels.get(piece.path):
            marked += (_of_kernel(piece.path, kernel, runs, regressed) for kernel in own)
        else:
            marked.append(_of_lines(piece, runs, regressed))
    share = _share({each.mark for each in marked})
    by_variant: defaultdict[str, int] = defaultdict(int)
    for run in runs:  # a deeper tier has the quick one's cases too
        dispatching = (_cases(_dispatches(each, [run])) for own in kernels.values() for each in own)
        by_variant[run.variant] = max(by_variant[run.variant], run.trace.cases, *dispatching)
    return Outcome(
        share=Share.UNKNOWN if had_effect and share is Share.NONE else share,
        cases=sum(by_variant.values()),
        variants=list(by_variant),
        marked=marked,
    )


def _share(marks: set[Mark]) -> Share:
    """What runs at import, and what is gone, count only where there is nothing else."""
    if any(mark.ran for mark in marks):
        return Share.SOME if marks & {Mark.UNREACHED, Mark.UNTRACED} else Share.ALL
    if Mark.UNREACHED in marks or (Mark.AT_IMPORT in marks and Mark.UNTRACED not in marks):
        return Share.NONE
    return Share.UNKNOWN


def _of_lines(piece: Piece, runs: Sequence[Traced], regressed: Collection[str]) -> Marked:
    places = [place(*probe) for probe in piece.probes]
    tallies = [run.lines[each] for run in runs for each in places if each in run.lines]
    paths = {path for path, _ in piece.probes}
    watched = any(run.is_whole and paths.isdisjoint(run.trace.unprobed) for run in runs)
    otherwise = {
        Kind.PYTHON: Mark.UNREACHED if watched else Mark.UNTRACED,
        Kind.AT_IMPORT: Mark.AT_IMPORT,
        Kind.GONE: Mark.GONE,
    }.get(piece.kind, Mark.UNTRACED)
    return Marked(
        path=piece.path,
        name=piece.name or piece.path,
        mark=_mark(tallies, regressed) or otherwise,
        cases=max((each.cases for each in tallies), default=0),
        added=piece.added,
        removed=piece.removed,
    )


def _of_kernel(path: str, kernel: EditedKernel, runs: Sequence[Traced], regressed: Collection[str]) -> Marked:
    tallies = list(_dispatches(kernel, runs))
    fitting = [run for run in runs if kernel.runs_on(run.device)]
    would_show = not kernel.is_guessed and any(run.is_whole and run.trace.kernels for run in fitting)
    names = [op + "_grad" * bool(kernel.backward) for op in kernel.ops]
    return Marked(
        path=path,
        name=", ".join(names) if len(names) <= MOST_OPS_NAMED else path,
        mark=_mark(tallies, regressed) or (Mark.UNREACHED if would_show or not fitting else Mark.UNTRACED),
        cases=_cases(tallies),
        dtypes=list(kernel.dtypes),
        on=list(kernel.devices),
    )


def _dispatches(kernel: EditedKernel, runs: Iterable[Traced]) -> Iterator[Tally]:
    for run in runs:
        if kernel.runs_on(run.device):
            yield from (
                each for each in run.trace.kernels if kernel.is_run_by(*each.place.partition(" ")[::2])
            )


def _cases(tallies: Iterable[Tally]) -> int:
    """One case may dispatch several of these, so only the dtypes of one kernel are added up."""
    by_place: defaultdict[str, int] = defaultdict(int)
    for each in tallies:
        by_place[each.place] = max(by_place[each.place], each.cases)
    by_name: defaultdict[str, int] = defaultdict(int)
    for at, cases in by_place.items():
        by_name[at.partition(" ")[0]] += cases
    return max(by_name.values(), default=0)


def _mark(tallies: Sequence[Tally], regressed: Collection[str]) -> Mark | None:
    by_regressed = any(op in regressed for each in tallies for op in each.other_ops)
    if by_regressed and not any(each.passed for each in tallies):
        return Mark.SUSPECT
    return Mark.REACHED if any(each.cases for each in tallies) else None
