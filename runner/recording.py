"""Recording a framework's calls: all of them at a merged commit, or those of the APIs that a commit adds."""

from dataclasses import replace
from pathlib import Path
from typing import TextIO

from opcheck.core import report_json
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.selection import Selection
from opcheck.recorded import calls
from opcheck.recorded.recording import record
from opcheck.running.framework import ImportFailed
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from runner.frameworks import CannotRun
from runner.lease import Lease
from runner.protocol import MOST_NAMES, Examples, Recorded

NEW_APIS_SECONDS = 600
NEW_APIS_BYTES = 4 * 2**20
"""For their calls, and again for their report: both travel beside the run's own report."""


def record_all(lease: Lease, examples: Examples, launch: Launch, log: TextIO, jobs: int) -> Recorded:
    print(f"Recording calls from {examples.source}", file=log)
    lease.allow(lease.job.recipe.run_timeout)
    try:
        recorded = _record(lease, examples, launch, log, jobs)
    except ImportFailed as failure:
        print(failure, file=log)
        raise CannotRun("The framework does not import.") from None
    for name, reason in recorded.left_out.items():
        print(f"Left out {name}: {reason}", file=log)
    if not recorded.calls:
        raise CannotRun(f"None of the {len(recorded.examples)} examples gave a call.")
    return recorded


def try_new_apis(lease: Lease, examples: Examples, launch: Launch, file: Path, log: TextIO) -> Recorded:
    """Record them into `file`, and run their cases. Trouble here costs the run none of its own results."""
    print("Looking for APIs that the recording lacks", file=log)
    lease.allow(NEW_APIS_SECONDS)
    try:
        recorded = _record(lease, examples, launch, log, 1)
        if not recorded.calls:
            return Recorded()
        if len(recorded.calls) > NEW_APIS_BYTES:
            return Recorded(problem=f"Their calls take more than {NEW_APIS_BYTES >> 20} MiB.")
        file.write_text(recorded.calls, "utf-8")
        selection = Selection(ops=tuple(calls.by_api(calls.load(file))))
        report = run_suite(replace(launch, calls_file=file), selection, log=log, stop=lease.stop)
        return Recorded(calls=recorded.calls, report=report_json.dumps_within(report, NEW_APIS_BYTES))
    except (BadInput, ImportFailed) as error:
        return Recorded(problem=str(error)[-2000:])
    except Stopped:
        if not lease.out_of_time:
            raise
        return Recorded(problem=f"It took more than {NEW_APIS_SECONDS} s.")


def _record(lease: Lease, examples: Examples, launch: Launch, log: TextIO, jobs: int) -> Recorded:
    plain = replace(launch, sanitize=False)
    recording = record(plain, examples.source, known=set(examples.known), jobs=jobs, log=log, stop=lease.stop)
    return Recorded(
        calls=calls.dumps(recording.calls),
        examples=list(recording.examples[:MOST_NAMES]),
        left_out={each.name: each.reason for each in recording.left_out[:MOST_NAMES]},
    )
