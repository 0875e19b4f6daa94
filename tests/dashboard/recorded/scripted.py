"""A scripted framework with recorded calls: each commit says what its APIs give."""

from dataclasses import replace

from dashboard import tasks
from dashboard.models import Repository, Runner
from opcheck.core.report import Report
from opcheck.core.sketch import Sketch
from opcheck.recorded.calls import Call, Tensor, dumps
from tests.dashboard.world import CASES, ScriptedRunner, done, report_of

TRIL, FLIP = "lib.Tensor.tril", "lib.Tensor.flip"
BASIC = f"{TRIL}/forward/float64/basic"
SETTINGS = 'target = "sample"\nrecord = true\n'


def calls_of(*apis, size=2):
    tensor = Tensor((size,), "float32", (1.0,) * size)
    return dumps(Call(api, [{"tensor": 0}], tensors=(tensor,), returns=("float32",)) for api in apis)


def library(statuses=None, value=lambda: 1.0, recorded=None, new=None):
    """`value` gives the result of BASIC. `recorded` is the answer to a recording, and `new` to a search."""

    def outcome(job):
        if job.recording:
            return recorded or {"ending": "done", "recorded": {"calls": calls_of(TRIL, FLIP)}}
        ids = job.selection.ids or (*CASES, *[BASIC] * bool(job.recipe.calls))
        report = report_of(statuses or {}, ids, job.selection.repeats)
        cases = (
            replace(case, sketch=Sketch("form", (value(),), 1.0, 1e-9)) if case.id == BASIC else case
            for case in report.cases
        )
        return done(Report(tuple(cases))) | {"recorded": new}

    return outcome


def start_recording(place, head):
    """For a world or a scene, whose branch is at `head`. The recording is queued, and not yet run."""
    Runner.objects.all().delete()
    Repository.objects.update(overrides=SETTINGS)
    place.runner = ScriptedRunner(says={"records": True}, script={head: library()})
    tasks.fetch_watched()
