"""Finds the fastest candidate that is right, for one case after another, on the device at hand."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from opcheck.core.case import Case
from opcheck.core.forms import shape_of
from opcheck.core.judge import judge
from opcheck.gpu import reference, tuning
from opcheck.gpu.candidates import Candidate
from opcheck.gpu.device import Device
from opcheck.gpu.program import Buffer
from opcheck.gpu.selftest import candidate_fault, forcing
from opcheck.gpu.solved import Solved
from opcheck.gpu.stopwatch import REFERENCE_REPEATS, time_reference
from opcheck.running.large.slabs import Slab

# Of the small case that the oracle judges whole, parameters' gradients included.
CHECKED_ELEMENTS = 2**16
# A later candidate must be this much faster, or the choice would follow the clock's noise.
MARGIN = 0.01


@dataclass(frozen=True)
class Attempt:
    """A candidate has either `seconds` or a `fault`."""

    candidate: Candidate
    seconds: float | None = None
    fault: str = ""


@dataclass(frozen=True)
class Contest:
    case: Case
    attempts: tuple[Attempt, ...]

    @property
    def winner(self) -> Candidate | None:
        right = [(each.candidate, each.seconds) for each in self.attempts if each.seconds is not None]
        best = min((seconds for _, seconds in right), default=0)
        return next((candidate for candidate, seconds in right if seconds <= best * (1 + MARGIN)), None)


def tune(device: Device, cases: Iterable[Case]) -> Iterator[Contest]:
    """Each choice is stored as it is made, beside those of other cases. An op with one way is passed over."""
    architecture = device.target.architecture
    for case in filter(candidates_of, cases):
        rows, width = case.setup.shape
        small = Solved.of(Slab(case, 0, min(rows, CHECKED_ELEMENTS // width + 3)).case)
        contest = Contest(
            case, tuple(_attempt(device, case, small, each) for each in _distinct(device, case))
        )
        if contest.winner:
            chosen = tuning.load(architecture).choosing(tuning.pass_of(case), width, contest.winner)
            tuning.save(architecture, chosen)
        yield contest


def candidates_of(case: Case) -> tuple[Candidate, ...]:
    return case.op.kernels.candidates(case.setup.backward) if case.op.kernels else ()


def _distinct(device: Device, case: Case) -> Iterable[Candidate]:
    """One that does not fit is planned as the default is, and many differ only at other widths."""
    inputs = {each.name: Buffer.new(each.blank.stored, each.blank.count) for each in case.operands()}
    by_launches: dict[object, Candidate] = {}
    for candidate in candidates_of(case):
        program = device.planning(forcing(case, candidate)).program()
        reference.compute(program, case, inputs)
        by_launches.setdefault(tuple((call.kernel, call.grid) for call in program.calls), candidate)
    return by_launches.values()


def _attempt(device: Device, case: Case, small: Solved, candidate: Candidate) -> Attempt:
    if fault := candidate_fault(device, small, candidate):
        return Attempt(candidate, fault=fault)
    seconds, outputs = time_reference(device.planning(forcing(case, candidate)), case, REFERENCE_REPEATS)
    fault = _last_row_fault(device, case, outputs)
    device.release()
    return Attempt(candidate, fault=fault) if fault else Attempt(candidate, seconds)


def _last_row_fault(device: Device, case: Case, outputs: Mapping[str, Buffer]) -> str:
    """Of the very launch that was timed: one that leaves rows out would be the fastest."""
    rows = case.setup.shape[0]
    last = Slab(case, rows - 1, 1)
    summed = frozenset(each.name for each in case.operands() if each.shape != case.setup.shape)
    row, arrays = replace(last.case, setup=replace(last.case.setup, frozen=summed)), last.arrays()
    got = {
        name: device.read(whole.part(whole.count - whole.count // rows)).reshape(shape_of(expectation))
        for name, expectation in row.expect(arrays).items()
        if (whole := outputs.get(name))
    }
    return judge(row, arrays, got, "eager").message
