"""One run, from an empty folder to its outcome."""

import io
import logging
import traceback
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from opcheck.core import report_json
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.report import CaseResult
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.running.speed import measure
from opcheck.suite import select
from runner.checkout import CheckoutError
from runner.client import ServerError, SourceGone
from runner.devices import isolating_env
from runner.frameworks import CannotRun, Framework, Supplier
from runner.lease import Lease
from runner.protocol import LOG_LIMIT, Device, Ending, Outcome, Progress, Recipe
from runner.runner_faults import excuse
from runner.settings import RunnerSettings
from runner.wheels import BadWheel, NotThereYet

logger = logging.getLogger(__name__)


def execute(lease: Lease, settings: RunnerSettings, device: Device, folder: Path) -> Outcome:
    log = io.StringIO()
    ending, problem = Ending.DONE, ""
    found = Outcome(ending=ending)
    try:
        with ExitStack() as held:
            supplier = Supplier(lease, settings, device.architecture, folder, log, held)
            found = (_time if lease.job.against else _run)(lease, supplier, device, folder, log)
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


def _run(lease: Lease, supplier: Supplier, device: Device, folder: Path, log: TextIO) -> Outcome:
    job = lease.job
    lease.progress = Progress(total=len(select(job.selection)))
    wheel = supplier.wheel(job.revision, folder)
    if wheel and (known := lease.server.known_result(job.lease, wheel.digest)):
        print("This very wheel has been run before, and that result is reused", file=log)
        return Outcome(ending=Ending.DONE, report=known)
    framework = supplier.framework(job.revision, wheel, folder)

    print(f"Running {lease.progress.total} cases on {device.name}", file=log)
    lease.allow(job.recipe.run_timeout * job.selection.repeats)
    launch = _launch(job.recipe, framework, supplier, device, folder)

    def after_case(_: CaseResult) -> None:
        lease.count_case()
        if excess := supplier.sandbox.excess():
            raise CannotRun(excess)

    report = run_suite(launch, job.selection, log=log, on_result=after_case, stop=lease.stop)
    if excess := supplier.sandbox.excess():
        raise CannotRun(excess)
    print(report.import_error or f"Finished in {report.seconds:.1f} s", file=log)
    if reason := excuse(report, framework.root, framework.missing_files):
        raise CannotRun(reason)
    return Outcome(ending=Ending.DONE, report=report_json.dumps(report))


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
    adapter = folder / "adapter.py"
    adapter.write_text(recipe.adapter, "utf-8")
    return Launch(
        target=recipe.target or str(adapter),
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


def _clipped(log: str) -> str:
    log = log.encode(errors="replace").decode()  # a lone surrogate cannot travel as JSON
    if len(log) <= LOG_LIMIT:
        return log
    half = LOG_LIMIT // 2
    return f"{log[:half]}\n[{len(log) - LOG_LIMIT} characters left out]\n{log[-half:]}"
