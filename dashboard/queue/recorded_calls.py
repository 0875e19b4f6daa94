"""What a runner is told of recorded calls, and storing those that it sends."""

import hashlib
import zlib
from collections.abc import Sequence

from dashboard.models import Attempt, NewApis, Recording, Run, packed_reports
from dashboard.queue.secrecy import redacted
from opcheck.core import report_json
from opcheck.core.errors import BadInput
from opcheck.recorded import calls
from runner.protocol import Examples, Recorded
from runner.redaction import redact


def examples_to_record(run: Run) -> Examples | None:
    return Examples(source=run.records) if run.records else None


def examples_for_new_apis(attempt: Attempt) -> Examples | None:
    recording = Recording.used_by(attempt.run.setup) if _looks_for_new_apis(attempt) else None
    if recording is None:
        return None
    return Examples(source=recording.run.records, known=sorted({*recording.examples, *recording.apis}))


def store_calls(attempt: Attempt, recorded: Recorded) -> None:
    """Raises BadInput for a recording that cannot be read. Only a run that was asked to record gives one."""
    if attempt.run.records:
        _store_recording(attempt.run, recorded)
    elif _looks_for_new_apis(attempt):
        _store_new_apis(attempt.run, recorded)


def _looks_for_new_apis(attempt: Attempt) -> bool:
    run = attempt.run
    return run.selection.basic_calls and not (attempt.case_ids or run.against_id or run.confirming)


def _store_recording(run: Run, recorded: Recorded) -> None:
    recipe = run.setup.recipe
    fresh = calls.loads(redact(recorded.calls, recipe.secrets))
    if not fresh:
        raise BadInput("It holds no call.")
    recordings = run.setup.repository.recordings.filter(target=recipe.target)
    # An API that is broken at this commit gives no call. Dropping it would hide both its fault and the fix.
    broken = recorded.left_out.keys() - calls.by_api(fresh).keys()
    kept = [call for call in last.calls if call.api in broken] if (last := recordings.last()) else []
    whole = calls.loads(calls.dumps([*fresh, *kept]))
    Recording.objects.create(
        repository=run.setup.repository,
        target=recipe.target,
        run=run,
        digest=hashlib.sha256(calls.dumps(whole).encode()).hexdigest(),
        examples=recorded.examples,
        left_out={name: redact(reason, recipe.secrets) for name, reason in recorded.left_out.items()},
        **_packed(whole),
    )


def _store_new_apis(run: Run, recorded: Recorded) -> None:
    NewApis.objects.filter(run=run).delete()
    secrets = run.setup.recipe.secrets
    new = NewApis(run=run, problem=redact(recorded.problem, secrets), **_packed(()))
    if recorded.calls:
        try:
            report = redacted(report_json.loads(recorded.report), secrets)
            packed = _packed(calls.loads(redact(recorded.calls, secrets)))
            new = NewApis(run=run, packed_report=packed_reports.pack(report)[0], **packed)
        except BadInput as error:
            new.problem = f"The runner's answer cannot be read: {error}"
    if new.apis or new.problem:
        new.save()


def _packed(recorded: Sequence[calls.Call]) -> dict[str, object]:
    return {
        "apis": list(calls.by_api(recorded)),
        "packed_calls": zlib.compress(calls.dumps(recorded).encode()),
    }
