"""The server's side of many_ops.py: web and worker in one process, so that one peak covers both."""

import json
import resource
import statistics
import time

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from dashboard.ingest.updating import ingest
from dashboard.insights import charts
from dashboard.judging.requests import run_full_tier
from dashboard.models import Change, Check, Repository, Runner
from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status
from opwatch.celery import app
from opwatch.management.base import migrate
from opwatch.operation.processes import loaded_application
from runner.protocol import ROUTE, Device, Ending, Job, Outcome, Profile
from tests.repos import Repo

CHANGES = 10
REQUESTS = 7


def judge() -> None:
    """The quick tier for each change, and the full tier for the last, which breaks some cases."""
    migrate()
    app.conf.update(task_always_eager=True, task_eager_propagates=True)
    repo = Repo.create(settings.OPWATCH_HOME / "project")
    repo.commit("Start", {"version": "0"})
    repository = Repository(name="project", source=str(repo.path), overrides='target = "sample"')
    ingest(repository, None)
    token = Runner.objects.create(name="benchmark-data").issue_token()
    client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {token}"})

    def post(path: str, body: str | bytes) -> bytes:
        reply = client.post(f"/{ROUTE}{path}", body, content_type="application/json")
        assert reply.status_code < 300, reply.content
        return reply.content

    def work() -> None:
        device = Device(name="Benchmark data", architecture="none")
        profile = Profile(backend="cpu", devices=[device], slots=1, environments={"*": "none"}, suite="none")
        while post("hello", profile.model_dump_json()) and (
            claimed := post("claim", '{"architecture":"none"}')
        ):
            job = Job.model_validate_json(claimed)
            post(f"leases/{job.lease}/report", _outcome(job, broken=job.revision.commit == last))

    for number in range(1, CHANGES + 1):
        last = repo.commit(f"A change (#{number})", {"version": str(number)})
    ingest(repository, None)
    work()
    started = time.process_time()
    run_full_tier(Change.objects.get(head__sha=last), "benchmark")
    work()
    assert Check.objects.get(tier="full").counts["regressed"] == 20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"Two stored and judged in {time.process_time() - started:.0f} s of CPU; peak {peak:.0f} MB.")


def _outcome(job: Job, broken: bool) -> str | bytes:
    if ids := job.selection.ids:
        status = Status.WRONG if broken else Status.PASS
        cases = tuple(CaseResult(id, status, outcomes=(status,) * job.selection.repeats) for id in ids)
        return Outcome(ending=Ending.DONE, report=report_json.dumps(Report(cases))).model_dump_json()
    return (
        settings.OPWATCH_HOME / f"{job.selection.tier}-{'broken' if broken else 'sound'}.json"
    ).read_bytes()


def time_pages() -> None:
    """A page's first request is left out."""
    loaded_application()
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True, is_staff=True)[0])
    times = {}
    for name, address in _addresses().items():
        taken = []
        for _ in range(REQUESTS + 1):
            charts.drawn.cache_clear()
            started = time.process_time()
            assert client.get(address).status_code == 200, address
            taken.append(1000 * (time.process_time() - started))
        times[name] = statistics.median(taken[1:])
    print(json.dumps(times))


def _addresses() -> dict[str, str]:
    full, root = Check.objects.get(tier="full"), "/r/project"
    quick, change = Check.objects.filter(tier="quick")[CHANGES // 2], full.change
    case = full.moves.all()[0].case_id
    op = case.partition("/")[0]
    addresses = {
        "front page": "/",
        "overview": f"{root}/overview/",
        "changes": f"{root}/",
        "case": f"{root}/case/?id={case}",
        "ops": f"{root}/ops/",
        "op's charts": f"{root}/charts/?op={op}",
        "compare": f"{root}/compare/?base={change.base}&head={change.head.sha}",
        "flaky": f"{root}/flaky/",
        "runners": "/runners/",
        "search": f"/search/?q={op}",
        "coverage": f"{root}/coverage/?layer=verified",
        "op's coverage": f"{root}/ops/{op}/",
        "regressed cases": f"/checks/{full.pk}/regressed/",
    }
    for check in (quick, full):
        addresses |= {
            f"grid, {check.tier}": f"{root}/grid/?tier={check.tier}",
            f"change, {check.tier}": check.change.get_absolute_url(),
            f"old failures, {check.tier}": f"/checks/{check.pk}/already_failing/",
            f"run, {check.tier}": f"/runs/{check.head and check.head.run_id}/",
        }
    return addresses
