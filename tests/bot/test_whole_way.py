"""Web, worker and runner as real processes, real opcheck runs, and the stand-in for GitHub."""

import pytest

from tests import toy
from tests.bot.routes import BOT
from tests.bot.stand_in import SECRET, signed

pytestmark = pytest.mark.long


def test_from_an_opened_pull_request_to_its_merge(opwatch, github, repo, key_file):
    forge = github.forge
    opwatch.env |= {
        "OPWATCH_GITHUB_API_URL": github.url,
        "OPWATCH_GITHUB_APP_ID": "1",
        "OPWATCH_GITHUB_KEY_FILE": str(key_file),
        "OPWATCH_GITHUB_WEBHOOK_SECRET": SECRET,
    }
    repo.commit("Start", {"toy.py": toy.source()})
    opwatch.ingest_toy(repo, source=f"{github.url}/owner/project.git")
    browser = opwatch.serve()
    link = {"repository": 1, "full_name": "owner/project", "language": "en"}
    browser.submit("/admin/bot/link/add/", **link)
    browser.submit("/admin/bot/link/1/change/", **link, live="on")

    def until(condition):
        def deliver_and_look():
            while forge.events:
                guid, event, payload = forge.events.pop(0)
                body, headers = signed(event, payload, guid)
                assert browser.post("/github/webhook", content=body, headers=headers).status_code == 202
            with github.lock:
                return condition()

        toy.wait_for(deliver_and_look, 300)

    def concluded(sha):
        return [run for run in forge.check_runs.values() if run["head_sha"] == sha and run.get("conclusion")]

    pull = forge.open({"toy.py": toy.source(toy.WRONG)}, title="Speed up sum")
    until(lambda: concluded(pull.head))
    [comment] = forge.comments.values()
    assert (comment["user"], concluded(pull.head)[0]["conclusion"]) == (BOT, "failure")
    assert "**Opwatch: Regression**" in comment["body"]
    assert toy.CASE in comment["body"]

    forge.push(pull, {"toy.py": toy.source("pass  # mended")})
    until(lambda: concluded(pull.head))
    assert list(forge.comments.values()) == [comment]
    headline = "**Opwatch: No regression: 1 case ran the changed code**"
    assert comment["body"].startswith(f"{headline} · `{pull.head[:12]}`")
    assert concluded(pull.head)[0]["conclusion"] == "success"

    forge.merge(pull)
    until(lambda: ">merged<" in browser.get(f"/r/project/changes/{pull.merge_sha}/").text)
    assert "Speed up sum" in browser.get("/r/project/").text
    assert repo.git("log", "-1", "--format=%s", pull.head) in browser.get("/r/project/pull/1/").text
