"""One run, from an empty folder to its outcome."""

import io
import logging
import traceback
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

from rich.console import Console

from opcheck.core import report_json
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.report import Report
from opcheck.core.selection import Selection, is_api
from opcheck.core.trace import joined
from opcheck.digests import op_digests
from opcheck.fuzz.printing import show_finds
from opcheck.fuzz.search import fuzz
from opcheck.recorded import calls
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.running.speed import measure
from opcheck.suite import select_all, suite_version
from runner.checkout import CheckoutError
from runner.client import ServerError, SourceGone
from runner.devices import isolating_env
from runner.frameworks import CannotRun, Framework, Supplier
from runner.lease import Lease
from runner.protocol import LOG_LIMIT, Device, Ending, Examples, Fuzzing, Job, Outcome, Progress, Recipe
from runner.recording import record_all, try_new_apis
from runner.runner_faults import excuse
from runner.settings import RunnerSettings
from runner.wheels import BadWheel, NotThereYet

logger = logging.getLogger(__name__)

REPORT_BYTES = 64 * 2**20
"""So that it fits a request's 96 MiB even as a JSON string, in which each quotation mark takes two bytes."""


def execute(lease: Lease, settings: RunnerSettings, device: Device, folder: Path, jobs: int = 1) -> Outcome:
    log = io.StringIO()
    ending, problem = Ending.DONE, ""
    found = Outcome(ending=ending)
    try:
        with ExitStack() as held:
            supplier = Supplier(lease, settings, device.architecture, folder, log, held)
            if lease.job.against:
                found = _time(lease, supplier, device, folder, log)
            elif lease.job.fuzzing:
                found = _fuzz(lease, lease.job.fuzzing, supplier, device, folder, log)
            elif lease.job.recording:
                found = _record(lease, lease.job.recording, supplier, device, folder, log, jobs)
            else:
                found = _run(lease, supplier, device, folder, log, jobs)
    except CannotRun as error:
        ending, problem = Ending.FAILED, str(error)
    except NotThereYet as error:
        ending, problem = Ending.NOT_YET, str(error)
    except Stopped:
        ending, problem = Ending.LOST, "The runner was stopped."
        if lease.out_of_time:
            ending, problem = Ending.FAILED, f"The run took more than {lease.job.recipe.run_timeout:g} s."
    except (BadInput, BadWheel, CheckoutError, SourceGone, OSError) as error:
        ending, problem = Ending.BROKEN, f"The suite could not be started: {error}"
    except ServerError as error:
        ending, problem = Ending.LOST, f"The source could not be fetched: {error}"
    except Exception as error:
        logger.exception("The run of %s failed inside Opwatch", lease.job.revision.commit)
        traceback.print_exc(file=log)
        ending, problem = Ending.BROKEN, f"Opwatch itself failed: {error!r}"
    return found.model_copy(
        update={"ending": ending, "problem": problem[:2000], "log": _clipped(log.getvalue())}
    )


def _run(lease: Lease, supplier: Supplier, device: Device, folder: Path, log: TextIO, jobs: int) -> Outcome:
    job = lease.job
    target, ops_file = _write_files(job.recipe, folder)
    calls_file = folder / "calls.jsonl" if job.recipe.calls else None
    if calls_file:
        calls_file.write_bytes(lease.server.calls(job.lease))
    selection = _selection(job, calls_file)
    ids = [case.id for case in select_all(selection, ops_file, calls_file)]
    digests = op_digests(target, ops_file, calls_file)
    lease.progress = Progress(total=len(ids))
    wheel = supplier.wheel(job.revision, folder)
    if wheel and (known := lease.server.known_result(job.lease, wheel.digest)):
        print("This very wheel has been run before, and that result is reused", file=log)
        return Outcome(ending=Ending.DONE, report=known, digests=digests)

    known = lease.server.known_cases(job.lease, digests) if job.reuses_ops else ""
    report = stored = report_json.loads(known) if known else Report()
    held = {case.id for case in stored.cases}
    lacking = dict.fromkeys(id.partition("/")[0] for id in ids if id not in held)
    if reused := dict.fromkeys(case.op for case in stored.cases if case.op not in lacking):
        print(f"Reusing earlier results on this same code for {', '.join(reused)}", file=log)
    recorded = None
    if lacking or job.new_apis:
        framework = supplier.framework(job.revision, wheel, folder)
        launch = replace(_launch(job.recipe, framework, supplier, device, folder), calls_file=calls_file)
    if lacking:
        selection = replace(selection, ops=tuple(lacking)) if reused else selection
        lease.progress = Progress(total=sum(id.partition("/")[0] in lacking for id in ids))
        print(f"Running {lease.progress.total} cases on {device.name}", file=log)
        lease.allow(job.recipe.run_timeout * selection.repeats)
        after_case = partial(_after_case, lease, supplier)
        watched = replace(launch, watch=job.watch)
        report = run_suite(watched, selection, log=log, on_result=after_case, stop=lease.stop, jobs=jobs)
        _vouch_for(report, supplier, framework, log)
    if job.new_apis and not report.import_error:
        recorded = try_new_apis(lease, job.new_apis, launch, folder / "new-calls.jsonl", log)
    if reused and not report.import_error:
        report = _joined(stored, report, ids)
    report = replace(report, suite=suite_version(), selection=job.selection)
    text = report_json.dumps_within(report, REPORT_BYTES)
    return Outcome(ending=Ending.DONE, report=text, digests=digests, recorded=recorded)


def _selection(job: Job, calls_file: Path | None) -> Selection:
    """Naming declared ops, as the settings may, leaves out none of the recipe's calls."""
    ops = job.selection.ops
    if calls_file and ops and not any(map(is_api, ops)):
        ops += tuple(calls.by_api(calls.load(calls_file)))
    return replace(job.selection, ops=ops, finds=tuple(job.recipe.finds))


def _joined(stored: Report, fresh: Report, ids: Sequence[str]) -> Report:
    cases = {case.id: case for case in (*stored.cases, *fresh.cases)}
    inherited = dict.fromkeys((*stored.inherited, *fresh.inherited))
    trace = joined(stored.trace, fresh.trace)
    return replace(fresh, cases=tuple(cases[id] for id in ids), inherited=tuple(inherited), trace=trace)


def _fuzz(
    lease: Lease, fuzzing: Fuzzing, supplier: Supplier, device: Device, folder: Path, log: TextIO
) -> Outcome:
    job = lease.job
    framework = supplier.framework(job.revision, supplier.wheel(job.revision, folder), folder)
    print(f"Fuzzing for {fuzzing.seconds:g} s on {device.name}, with the seed {fuzzing.seed}", file=log)
    lease.allow(fuzzing.seconds + job.recipe.run_timeout)
    report = fuzz(
        _launch(job.recipe, framework, supplier, device, folder),
        fuzzing.seconds,
        ops=job.selection.ops,
        seed=fuzzing.seed,
        known=fuzzing.known,
        log=log,
        on_case=partial(_after_case, lease, supplier),
        stop=lease.stop,
    )
    _vouch_for(report, supplier, framework, log)
    show_finds(report, Console(file=log))
    return Outcome(ending=Ending.DONE, report=report_json.dumps(report))


def _record(
    lease: Lease, examples: Examples, supplier: Supplier, device: Device, folder: Path, log: TextIO, jobs: int
) -> Outcome:
    job = lease.job
    framework = supplier.framework(job.revision, supplier.wheel(job.revision, folder), folder)
    recorded = record_all(
        lease, examples, _launch(job.recipe, framework, supplier, device, folder), log, jobs
    )
    if excess := supplier.sandbox.excess():
        raise CannotRun(excess)
    return Outcome(ending=Ending.DONE, recorded=recorded)


def _after_case(lease: Lease, supplier: Supplier, _: object) -> None:
    lease.count_case()
    if excess := supplier.sandbox.excess():
        raise CannotRun(excess)


def _vouch_for(report: Report, supplier: Supplier, framework: Framework, log: TextIO) -> None:
    """Raises CannotRun where the report must not be held against the commit."""
    if excess := supplier.sandbox.excess():
        raise CannotRun(excess)
    print(report.import_error or f"Finished in {report.seconds:.1f} s", file=log)
    if reason := excuse(report, framework.root, framework.missing_files):
        raise CannotRun(reason)


def _time(lease: Lease, supplier: Supplier, device: Device, folder: Path, log: TextIO) -> Outcome:
    job, launches = lease.job, []
    for side, revision in (("base", job.against or job.revision), ("head", job.revision)):
        (folder / side).mkdir()
        framework = supplier.framework(revision, supplier.wheel(revision, folder / side), folder / side)
        launches.append(
            replace(_launch(job.recipe, framework, supplier, device, folder / side), sanitize=False)
        )
    print(f"Timing both on {device.name}", file=log)
    lease.allow(job.recipe.run_timeout)
    base, head = launches
    return Outcome(ending=Ending.DONE, timings=list(measure(base, head, log=log, stop=lease.stop)))


def _launch(recipe: Recipe, framework: Framework, supplier: Supplier, device: Device, folder: Path) -> Launch:
    (folder / "harness").mkdir()
    target, ops_file = _write_files(recipe, folder)
    return Launch(
        target=target,
        ops_file=ops_file,
        python=framework.python,
        device=recipe.backend,
        mode=recipe.mode,
        paths=framework.paths,
        env=recipe.env | isolating_env(recipe.backend, device),
        sandbox=supplier.sandbox.prefix([folder / "harness", supplier.cache], [framework.root]),
        folder=folder / "harness",
        cache=supplier.cache,
        case_timeout=recipe.case_timeout,
        memory_limit=recipe.memory_limit,
        sanitize=recipe.sanitize,
    )


def _write_files(recipe: Recipe, folder: Path) -> tuple[str, Path | None]:
    """The target and the op file, as opcheck takes them."""
    adapter, ops_file = folder / "adapter.py", folder / "ops.py"
    adapter.write_text(recipe.adapter, "utf-8")
    ops_file.write_text(recipe.ops_file, "utf-8")
    return recipe.target or str(adapter), ops_file if recipe.ops_file else None


def _clipped(log: str) -> str:
    log = log.encode(errors="replace").decode()  # a lone surrogate cannot travel as JSON
    if len(log) <= LOG_LIMIT:
        return log
    half = LOG_LIMIT // 2
    return f"{log[:half]}\n[{len(log) - LOG_LIMIT} characters left out]\n{log[-half:]}"
