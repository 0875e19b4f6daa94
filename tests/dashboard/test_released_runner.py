"""A runner of the first release keeps working. Its messages are spelled out, so that they cannot drift."""

from django.test import Client

from dashboard.models import Check, Runner
from tests.dashboard.world import SUM

OFFER = {
    "backend": "cpu",
    "devices": [{"name": "A CPU", "architecture": "aarch64", "memory": 0, "selector": ""}],
    "slots": 1,
    "environments": {"*": "0123456789ab"},
    "suite": "ba9876543210",
    "sandboxed": False,
    "fault": "",
}
JOB = {"lease", "lease_seconds", "repository", "revision", "against", "recipe", "selection"}
RECIPE = {
    *("backend", "target", "adapter", "mode", "import_from", "build", "build_timeout", "wheel"),
    *("requirements", "upload", "env", "case_timeout", "run_timeout", "memory_limit", "sanitize"),
}
SELECTION = {"tier", "keyword", "ids", "repeats", "seed", "ops", "first"}


def test_it_gets_its_runs_and_their_verdict_follows(world):
    Runner.objects.all().delete()
    client = Client(headers={"Authorization": f"Bearer {Runner.objects.create(name='old').issue_token()}"})

    def post(path, body):
        return client.post(f"/runner/v1/{path}", body, content_type="application/json")

    assert set(post("hello", OFFER).json()) >= {"name", "broker_url", "heartbeat_seconds", "work_waiting"}
    head = world.merge()
    while (claimed := post("claim", {"architecture": "aarch64"})).status_code == 200:
        job = claimed.json()
        assert set(job) >= JOB
        assert set(job["recipe"]) >= RECIPE
        assert set(job["selection"]) >= SELECTION
        assert not any(value for key, value in job["recipe"].items() if key not in RECIPE)
        lease, revision = f"leases/{job['lease']}", job["revision"]
        assert post(f"{lease}/renew", {"done": 0, "total": 1}).status_code == 204
        assert b"version" in post(f"{lease}/listing", {"tree": revision["tree"], "blobs": []}).content
        assert post(f"{lease}/wheel", {"digest": revision["commit"]}).content == b""
        status = "wrong" if revision["commit"] == head else "pass"
        report = f'{{"format":1,"cases":[{{"id":"{SUM}","status":"{status}"}}],"suite":"ba9876543210"}}'
        outcome = {"ending": "done", "report": report, "timings": [], "problem": "", "log": "Finished"}
        assert post(f"{lease}/report", outcome).status_code == 204

    check = Check.objects.get()
    assert (check.verdict, [move.case_id for move in check.moves.all()]) == ("regression", [SUM])
    assert check.platform == "cpu aarch64 env-0123456789ab suite-ba9876543210"
