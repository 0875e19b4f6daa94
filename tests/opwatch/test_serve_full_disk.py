"""`opwatch serve`, with its home on a small file system that is really filled."""

import json
import secrets
import shutil
import time

import pytest

from opcheck.core import report_json
from tests import toy
from tests.bot.stand_in import SECRET, signed
from tests.dashboard.world import report_of
from tests.opwatch.test_serve import QUICK, token_for, verdict_on
from tests.small_disk import SmallDisk

UPLOAD_TOKEN = "print(Repository.objects.get().upload_tokens.create(name='CI').issue_token())"


@pytest.fixture
def disk(opwatch, migrated_home, tmp_path):
    with SmallDisk(tmp_path / "home") as disk:
        shutil.copytree(migrated_home, disk.outside, dirs_exist_ok=True)
        opwatch.prefix = disk.prefix
        yield disk


def doctor(opwatch):
    found = json.loads(opwatch.run("doctor", "--json").stdout)["checks"]
    return [each["state"] for each in found if each["subject"] == "disk"]


def first_refusal(send):
    """SQLite's journal has some room of its own."""
    reply = toy.wait_for(lambda: [reply for reply in [send()] if not reply.is_success], pause=0)[0]
    return reply.status_code, reply.headers.get("Retry-After"), "disk is full" in reply.text


@pytest.mark.thorough
def test_all_goes_on_once_there_is_room(opwatch, disk, repo, tmp_path):
    start = repo.commit("Start", {"toy.py": toy.source()})
    opwatch.ingest_toy(repo, "[variants.cpu]\n[variants.ci]\nbackend = 'cpu'\nupload = true\n")
    with disk.filled():
        refused = opwatch.run("ingest", repo.path)
        assert (refused.returncode, "disk is full" in refused.stderr, doctor(opwatch)) == (2, True, ["fault"])
    ci = {"Authorization": f"Bearer {opwatch.run('shell', '-v0', '-c', UPLOAD_TOKEN).stdout.strip()}"}
    browser = opwatch.serve(
        "--no-runners", OPWATCH_LEASE_SECONDS="8", OPWATCH_GITHUB_WEBHOOK_SECRET=SECRET, **QUICK
    )
    token = token_for(browser, "elsewhere")
    opwatch.prefix = []
    opwatch.start(
        "runner", "--url", browser.base_url, OPWATCH_RUNNER_TOKEN=token, OPWATCH_HOME=str(tmp_path / "runner")
    )
    opwatch.prefix = disk.prefix
    assert (browser.get("/readyz").json()["disk"], doctor(opwatch)) == ("low", ["note"])

    def webhook():
        body, headers = signed("ping", {"zen": secrets.token_hex(20_000)}, secrets.token_hex())
        return browser.post("/github/webhook", content=body, headers=headers)

    def upload(commit):
        body = report_json.dumps(report_of({}, message=secrets.token_hex(5000)))
        query = {"variant": "ci", "commit": commit}
        return browser.post("/api/v1/repositories/project/reports", params=query, content=body, headers=ci)

    began, go = tmp_path / "began", tmp_path / "go"
    wait = (
        f"pathlib.Path('{began}').touch(); [time.sleep(0.1) for _ in iter(pathlib.Path('{go}').exists, True)]"
    )
    innocent = repo.commit("Wait (#1)", {"toy.py": toy.source(wait)})
    toy.wait_for(began.exists)
    with disk.filled():
        assert first_refusal(webhook) == first_refusal(lambda: upload(start)) == (503, "5", True)
        go.touch()
        guilty = repo.commit("Break (#2)", {"toy.py": toy.source(toy.WRONG)})
        ready = browser.get("/readyz")
        assert (ready.status_code, ready.json()["disk"], doctor(opwatch)) == (503, "full", ["fault"])
        assert "opwatch_disk_full 1.0" in browser.get("/metrics").text
        time.sleep(20)  # longer than a lease
        assert verdict_on(browser, "/r/project/pull/1/") == "pending"

    assert webhook().status_code == 202
    assert [upload(each).status_code for each in (start, innocent, guilty)] == [200] * 3
    toy.wait_for(lambda: verdict_on(browser, "/r/project/pull/2/") == "regression", pause=0.5)
    toy.wait_for(lambda: verdict_on(browser, "/r/project/pull/1/") == "unchanged", pause=0.5)
    toy.wait_for(lambda: browser.get("/readyz").is_success)
    assert 'state="lost"' not in browser.get("/metrics").text

    with disk.filled("inodes"):
        assert (browser.get("/readyz").json()["disk"], doctor(opwatch)) == ("full", ["fault"])
    assert browser.get("/readyz").is_success
