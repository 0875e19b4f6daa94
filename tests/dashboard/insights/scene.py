"""A short history with one of everything that the pages tell of."""

from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone

from dashboard.models import Change, PullRequest
from opcheck.core.report import Status
from tests.dashboard.world import CASES, SUM, done, report_of

SETTINGS = 'target = "sample"\nspeed = true\nbatch_size = 1'
FLAKY, MEAN = CASES[1:]
TIMED = "sum/forward/float32/256x1024"


@dataclass
class Scene:
    quiet: str
    blurred: str
    broken: str
    flaky: str
    proposed: str


def results(statuses=None, ratio=0.2):
    """A script for the runner, whose passing cases use this much of their bound."""

    def outcome(job):
        report = report_of(statuses or {}, job.selection.ids or CASES, job.selection.repeats)
        cases = [
            replace(each, error_ratio=ratio) if each.status is Status.PASS else each for each in report.cases
        ]
        return done(replace(report, cases=tuple(cases)), log="the last line of the log")

    return outcome


def _failing_once(job):
    return results({SUM: "wrong"} | ({} if job.selection.ids else {FLAKY: "wrong"}), 0.8)(job)


def land(world, title, script, seconds=0.001):
    sha = world.merge(script, title)
    world.runner.timings = [{"id": TIMED, "base_seconds": 0.001, "head_seconds": seconds, "noise": 0.05}]
    world.runner.work()
    return sha


def propose(world, number, title, script):
    change = world.propose(number, world.repo.head, script)
    PullRequest.objects.filter(number=number).update(
        title=title, base_branch="main", updated_at=timezone.now()
    )
    Change.objects.filter(pk=change.pk).update(title=title)
    world.runner.work()
    return change.head.sha


def stage(world):
    world.configure(SETTINGS)
    world.runner.script[world.repo.head] = results()
    world.repo.git("tag", "v1.0")
    scene = Scene(
        quiet=land(world, "修复文档中的错误", results()),
        blurred=land(world, "Reorder the LayerNorm reduction", results(ratio=0.8), seconds=0.002),
        broken=land(world, "Speed up sum", results({SUM: "wrong"}, 0.8), seconds=0.002),
        flaky=land(world, "Add threads", _failing_once, seconds=0.002),
        proposed=propose(world, 77, "Fuse mean", results({SUM: "wrong", MEAN: "wrong"}, 0.8)),
    )
    world.repo.git("tag", "v1.1")
    expires_at = timezone.now() + timedelta(days=3)
    world.repository.mutes.create(
        pattern="exp/*", reason="A driver fault", muted_by="admin", expires_at=expires_at
    )
    return scene
