"""One run, from an empty folder to its outcome."""

import hashlib
import io
import logging
import shlex
import time
import traceback
from pathlib import Path
from typing import TextIO

from opcheck import report_json
from opcheck.errors import BadInput, Stopped
from opcheck.launch import Launch
from opcheck.session import run_suite
from opcheck.suite import select
from runner.checkout import CheckoutError, check_out, open_store
from runner.client import ServerError, SourceGone
from runner.devices import isolating_env
from runner.environment import fingerprint
from runner.excuses import excuse
from runner.lease import Lease
from runner.protocol import LOG_LIMIT, Device, Ending, Outcome, Progress
from runner.settings import RunnerSettings

logger = logging.getLogger(__name__)


class CannotRun(Exception):
    """No runner like this one could run the commit."""


def execute(lease: Lease, settings: RunnerSettings, device: Device, folder: Path) -> Outcome:
    log = io.StringIO()
    ending, report, problem = Ending.DONE, "", ""
    try:
        report = _run(lease, settings, device, folder, log)
    except CannotRun as error:
        ending, problem = Ending.FAILED, str(error)
    except Stopped:
        ending, problem = Ending.LOST, "The runner was stopped."
        if lease.out_of_time:
            ending, problem = Ending.FAILED, f"The run took more than {lease.job.recipe.run_timeout:g} s."
    except (BadInput, CheckoutError, SourceGone, OSError) as error:
        ending, problem = Ending.BROKEN, f"The suite could not be started: {error}"
    except ServerError as error:
        ending, problem = Ending.LOST, f"The source could not be fetched: {error}"
    except Exception as error:
        logger.exception("The run of %s failed inside Opwatch", lease.job.commit)
        traceback.print_exc(file=log)
        ending, problem = Ending.BROKEN, f"Opwatch itself failed: {error!r}"
    return Outcome(ending=ending, report=report, problem=problem[:2000], log=_clipped(log.getvalue()))


def _run(lease: Lease, settings: RunnerSettings, device: Device, folder: Path, log: TextIO) -> str:
    job, recipe, server = lease.job, lease.job.recipe, lease.server
    python = settings.interpreter(job.repository)
    kept = settings.folder / "repositories" / hashlib.sha256(job.repository.encode()).hexdigest()[:16]
    cache = kept / f"cache-{device.architecture}-{fingerprint(python)}"
    cache.mkdir(parents=True, exist_ok=True)
    lease.progress = Progress(total=len(select(job.selection)))

    started = time.monotonic()
    checkout = folder / "source"
    missing = check_out(
        open_store(kept, job.tree),
        server.listing(job.lease),
        lambda blobs: server.blobs(job.lease, blobs),
        checkout,
    )
    print(f"Checked out {job.commit} in {time.monotonic() - started:.2f} s", file=log)
    for path in missing[:20]:
        print(f"Missing from the server's copy: {path}", file=log)

    target = recipe.target
    if recipe.adapter:
        target = str(folder / "adapter.py")
        Path(target).write_text(recipe.adapter, "utf-8")
    launch = Launch(
        target=target,
        python=python,
        device=recipe.backend,
        mode=recipe.mode,
        paths=(checkout / recipe.import_from,),
        env=recipe.env | isolating_env(recipe.backend, device),
        sandbox=tuple(shlex.split(settings.sandbox)),
        folder=folder / "harness",
        cache=cache,
        case_timeout=recipe.case_timeout,
        memory_limit=recipe.memory_limit,
    )
    (folder / "harness").mkdir()
    print(f"Running {lease.progress.total} cases on {device.name}", file=log)
    report = run_suite(
        launch, job.selection, log=log, on_result=lambda _: lease.count_case(), stop=lease.stop
    )
    print(report.import_error or f"Finished in {report.seconds:.1f} s", file=log)
    if reason := excuse(report, checkout, missing):
        raise CannotRun(reason)
    return report_json.dumps(report)


def _clipped(log: str) -> str:
    if len(log) <= LOG_LIMIT:
        return log
    half = LOG_LIMIT // 2
    return f"{log[:half]}\n[{len(log) - LOG_LIMIT} characters left out]\n{log[-half:]}"
