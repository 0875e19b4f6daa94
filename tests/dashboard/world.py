"""A watched repository, and a runner that speaks the real protocol and reports what a script says."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from dashboard.ingest.proposals import proposed_change
from dashboard.judging import requests
from dashboard.models import Attempt, Change, Repository, Runner
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Mismatch, Report, Status
from runner.protocol import ROUTE, Job

CASES = ("sum/forward/float32/basic", "sum/forward/bfloat16/basic", "mean/forward/float32/basic")
SUM = CASES[0]
MISMATCH = Mismatch("out", (4, 33), (2, 17), expected=1.25, got=1.5, error=0.25, bound=0.001, count=7)


def ingest(repo, *options, settings='target = "sample"'):
    config = repo.path.parent / "opwatch.toml"
    config.write_text(settings)
    call_command("ingest", str(repo.path), "--config", str(config), *options)
    return Repository.objects.get(source=str(repo.path))


def change_at(sha):
    return Change.objects.get(head__sha=sha)


def expire_leases():
    Attempt.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))


def report_of(statuses, ids=CASES, repeats=1, message=""):
    """A case passes unless `statuses` gives it a status, or a list of them to go through."""
    cases = []
    for case_id in ids:
        script = statuses.get(case_id, "pass")
        script = [script] if isinstance(script, str) else script
        outcomes = tuple(Status(script[index % len(script)]) for index in range(repeats))
        worst = max(outcomes, key=lambda status: status.severity)
        mismatch = MISMATCH if worst is Status.WRONG else None
        cases.append(CaseResult(case_id, worst, message, mismatch, outcomes=outcomes))
    return Report(tuple(cases))


@dataclass
class ScriptedRunner:
    """`script` maps a commit to its statuses, an import error, or a function from a job to an outcome."""

    name: str = "scripted"
    backend: str = "cpu"
    architecture: str = "x86_64"
    environments: dict = field(default_factory=lambda: {"*": "one"})
    script: dict = field(default_factory=dict)
    fault: str = ""
    sandboxed: bool = False
    timings: list = field(default_factory=list)
    jobs: list = field(default_factory=list)
    tiers: tuple = ()
    """Left empty, it says nothing of them, as a runner of the first release."""
    says: dict = field(default_factory=dict)
    """More keys for its offer."""

    def __post_init__(self):
        self.row = Runner.objects.create(name=self.name)
        self.client = Client(headers={"Authorization": f"Bearer {self.row.issue_token()}"})
        assert self.hello().status_code == 200

    def post(self, path, body=None):
        return self.client.post(f"/{ROUTE}{path}", body or {}, content_type="application/json")

    def hello(self):
        devices = [{"name": "A test device", "architecture": self.architecture}]
        offer = {"backend": self.backend, "devices": devices, "slots": 1, "environments": self.environments}
        offer |= {"tiers": self.tiers} if self.tiers else {}
        offer |= {"suite": "test", "fault": self.fault, "sandboxed": self.sandboxed}
        return self.post("hello", offer | self.says)

    def claim(self):
        reply = self.post("claim", {"architecture": self.architecture})
        return Job.model_validate_json(reply.content) if reply.status_code == 200 else None

    def outcome(self, job):
        if job.against:
            return {"ending": "done", "timings": self.timings}
        script = self.script.get(job.revision.commit, {})
        if callable(script):
            return script(job)
        if isinstance(script, str):
            return done(Report(import_error=script))
        return done(report_of(script, job.selection.ids or CASES, job.selection.repeats))

    def finish(self, job):
        self.jobs.append(job)
        return self.post(f"leases/{job.lease}/report", self.outcome(job))

    def work(self):
        while job := self.claim():
            assert self.finish(job).status_code == 204


def done(report, log="a log"):
    return {"ending": "done", "report": report_json.dumps(report), "log": log}


@dataclass
class World:
    repo: object
    repository: Repository
    runner: ScriptedRunner

    def merge(self, script=None, title="A change", files=None):
        """Commit, and let Opwatch find it. Nothing is run yet."""
        number = self.repository.changes.count()
        sha = self.repo.commit(f"{title} (#{number})", files or {"version": str(number)})
        self.runner.script[sha] = script or {}
        call_command("ingest", str(self.repo.path))
        return sha

    def merge_all(self, scripts):
        """Several changes, found by one fetch."""
        first = self.repository.changes.count()
        numbers = range(first, first + len(scripts))
        shas = [self.repo.commit(f"A change (#{number})", {"version": str(number)}) for number in numbers]
        self.runner.script |= dict(zip(shas, scripts, strict=True))
        call_command("ingest", str(self.repo.path))
        return shas

    def propose(self, number, base, script=None):
        """Push a new head to an open pull request, and drop the one before, as the bot does."""
        self.repo.git("checkout", "--detach", base)
        head = self.repo.commit("A proposal", {"proposal": str(self.repository.changes.count())})
        self.repo.git("update-ref", f"refs/pull/{number}/head", head)
        self.repo.git("checkout", "main")
        self.runner.script[head] = script or {}
        pull, _ = self.repository.pull_requests.get_or_create(number=number, state="open", title="A proposal")
        if pull.current:
            requests.cancel_change(pull.current, "a newer push")
        pull.current, pull.head_sha = proposed_change(self.repository, base, head), head
        pull.save()
        Change.objects.filter(pk=pull.current.pk).update(pull_request=pull, needs_sandbox=False)
        pull.current.refresh_from_db()
        requests.check_change(pull.current)
        return pull.current

    def configure(self, settings):
        self.repository = ingest(self.repo, settings=settings)

    def verdicts(self, *shas):
        return [change_at(sha).verdict for sha in shas]
