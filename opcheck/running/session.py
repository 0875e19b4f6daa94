"""Runs a selection of cases on a framework."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import TextIO

from opcheck.core.case import Case
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.expectation import Finding
from opcheck.core.judge import digest, judge
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.selection import Selection
from opcheck.gpu.device import DeviceError
from opcheck.op_files import lines_passed, mistake
from opcheck.recorded import checks
from opcheck.recorded.cases import RecordedCase
from opcheck.recorded.replayer import Replayer
from opcheck.running.framework import Framework, ImportFailed, open_framework
from opcheck.running.hangs import Hangs
from opcheck.running.large.slab_session import Station, open_station
from opcheck.running.launch import Launch
from opcheck.running.pool import Loaded, Pool, batches, open_pool
from opcheck.running.sanitizer import tools_for
from opcheck.running.tracing import TraceBuilder
from opcheck.suite import AnyCase, select_all, suite_version

# An unfused op holds several tensors of its input's size, each perhaps widened.
BYTES_PER_ELEMENT = 64


def run_suite(
    launch: Launch,
    selection: Selection,
    *,
    log: TextIO | None = None,
    on_result: Callable[[CaseResult], None] | None = None,
    stop: threading.Event | None = None,
    jobs: int = 1,
) -> Report:
    """Raises BadInput for a fault that is not the framework's, and Stopped soon after `stop` is set.

    Up to `jobs` processes of the framework share the cases, but for the tiers whose tensors fill the memory.
    """
    if selection.repeats < 1:
        raise BadInput("A case must be run at least once.")
    if jobs < 1:
        raise BadInput("There must be at least one job.")
    started, cases = time.monotonic(), select_all(selection, launch.ops_file, launch.calls_file)
    report = empty_report(launch, selection)
    jobs = 1 if selection.tier.in_slabs else min(jobs, len(batches(cases)))
    opened: AbstractContextManager[Session | Pool] = (
        open_pool(launch, selection, jobs, log, stop)
        if jobs > 1
        else open_session(launch, selection, log, stop)
    )
    results = {}
    tracing = TraceBuilder(launch.watch) if launch.watch else None
    try:
        with opened as session:
            ran = {case.op.name for case in cases}
            version, path, inherited, lacks = session.loaded
            inherited = tuple(name for name in inherited if name in ran)
            report = replace(report, framework_version=version, framework_path=path, inherited=inherited)
            # A small framework lacks most ops, and those need no trip to a worker.
            lacking = (_lacking(case, selection.repeats) for case in cases if case.op.name in lacks)
            served = session.results([case for case in cases if case.op.name not in lacks])
            for result in chain(served, lacking):
                results[result.id] = tracing.add(result) if tracing else result
                if on_result:
                    on_result(result)
    except ImportFailed as failure:
        report = replace(report, import_error=str(failure))
    else:
        trace = tracing.trace() if tracing else None
        report = replace(report, cases=tuple(results[case.id] for case in cases), trace=trace)
    return replace(report, seconds=round(time.monotonic() - started, 3))


def empty_report(launch: Launch, selection: Selection) -> Report:
    return Report(
        target=launch.target,
        device=launch.device,
        mode=launch.mode,
        suite=suite_version(),
        selection=selection,
    )


@dataclass(frozen=True)
class Session:
    """One process of the framework, or one for each sanitizer."""

    frameworks: Sequence[Framework]
    station: Station | None
    repeats: int
    replayers: Sequence[Replayer] = ()
    hangs: Hangs = field(default_factory=Hangs)

    @property
    def loaded(self) -> Loaded:
        first = self.frameworks[0]
        return Loaded(first.version, first.path, first.inherited, frozenset(first.lacks))

    def results(self, cases: Sequence[AnyCase]) -> Iterator[CaseResult]:
        return self.hangs.results(
            cases, lambda case: _worst([_run_case(self, case) for _ in range(self.repeats)])
        )

    def examine(self, case: AnyCase) -> tuple[Finding, str]:
        """The worst that any of the processes shows."""
        if isinstance(case, RecordedCase):
            found = [
                _guarded(partial(_examine_recorded, each, case), each.framework) for each in self.replayers
            ]
        elif station := self.station:
            found = [_guarded(partial(_examine_large, each, case, station), each) for each in self.frameworks]
        else:
            found = [examine(each, case) for each in self.frameworks]
        return max(found, key=lambda pair: pair[0].status.severity)


@contextmanager
def open_session(
    launch: Launch, selection: Selection, log: TextIO | None, stop: threading.Event | None
) -> Iterator[Session]:
    with ExitStack() as stack:
        tools = tools_for(launch)
        station = stack.enter_context(open_station(launch, stop)) if selection.tier.in_slabs else None
        window = station.window if station else None
        frameworks = [
            stack.enter_context(open_framework(launch, log, stop, window=window, tool=tool)) for tool in tools
        ]
        plain = replace(launch, device="cpu", mode="eager", sanitize=False)
        on_cpu = cache(lambda: stack.enter_context(open_framework(plain, log, stop)))
        replayers = [Replayer(each, None if plain == launch else on_cpu) for each in frameworks]
        yield Session(frameworks, station, selection.repeats, replayers)


def _lacking(case: AnyCase, repeats: int) -> CaseResult:
    message = f"NotImplementedError: the adapter has no op_{case.op.name}()"
    return _worst([CaseResult(case.id, Status.UNSUPPORTED, message)] * repeats)


def _run_case(session: Session, case: AnyCase) -> CaseResult:
    started = time.monotonic()
    finding, bits = session.examine(case)
    seconds = round(time.monotonic() - started, 4)
    tracer = session.frameworks[0].tracer
    return CaseResult(
        case.id,
        finding.status,
        finding.message,
        finding.mismatch,
        bits,
        seconds,
        error_ratio=finding.error_ratio,
        judged_on=finding.judged_on,
        sketch=finding.sketch,
        footprint=tracer.take(dtype=case.id.split("/")[2]) if tracer else None,
    )


def examine(framework: Framework, case: Case) -> tuple[Finding, str]:
    """What was found, and the digest of the outputs if there were any."""
    if not (framework.adapter.all_arguments or case.op.plain(case.setup)):
        return Finding(
            Status.UNSUPPORTED, "The adapter does not set ALL_ARGUMENTS, which this call needs"
        ), ""
    try:
        operands = case.operands()
        if too_large := _too_large(sum(operand.blank.count for operand in operands), framework.launch):
            return too_large, ""
        inputs = {operand.name: operand.make() for operand in operands}
    except Exception as error:
        return _our_fault(error, framework.launch), ""
    outputs = framework.call(case, inputs)
    try:
        if isinstance(outputs, Finding):
            if outputs.status.fails:
                case.expect(inputs)  # a call that the oracle refuses as well is no valid one
            return outputs, ""
        return judge(case, inputs, outputs, framework.launch.mode), digest(outputs)
    except Exception as error:
        return _our_fault(error, framework.launch), ""


def _examine_recorded(replayer: Replayer, case: RecordedCase) -> tuple[Finding, str]:
    too_large = _too_large(case.call.elements, replayer.framework.launch)
    return (too_large, "") if too_large else checks.examine(replayer, case)


def _too_large(elements: int, launch: Launch) -> Finding | None:
    needed, limit = BYTES_PER_ELEMENT * elements, launch.memory_limit
    if limit and needed > limit:
        return Finding(Status.SKIPPED, f"Needs about {needed >> 20} MiB, and the limit is {limit >> 20}")
    return None


def _examine_large(framework: Framework, case: Case, station: Station) -> tuple[Finding, str]:
    """With no digest, which would take longer than the judging."""
    return station.examine(framework, case), ""


def _guarded(examination: Callable[[], tuple[Finding, str]], framework: Framework) -> tuple[Finding, str]:
    try:
        return examination()
    except (BadInput, DeviceError, ImportFailed, Stopped):
        raise
    except Exception as error:
        return _our_fault(error, framework.launch), ""


def _our_fault(error: Exception, launch: Launch) -> Finding:
    if lines_passed(error):
        return Finding(
            Status.SKIPPED, f"The op file failed, not the framework: {mistake(str(launch.ops_file), error)}"
        )
    return Finding(Status.SKIPPED, f"opcheck failed, not the framework: {type(error).__name__}: {error}")


def _worst(repeats: list[CaseResult]) -> CaseResult:
    worst = max(repeats, key=lambda result: result.status.severity)
    return replace(worst, outcomes=tuple(each.status for each in repeats)) if len(repeats) > 1 else worst
