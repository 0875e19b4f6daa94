"""The bot's speed and its use of the rate limit: a real server, against the tests' stand-in for GitHub."""

import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from tests import toy
from tests.bot.forge import Forge, Pull
from tests.bot.routes import TOKEN_USER
from tests.bot.stand_in import SECRET, StandIn, signed
from tests.opwatch.conftest import Installation
from tests.repos import Repo

MERGED, WEBHOOKS, OPENED = 1000, 100, 5


def send(browser: Any, guid: str, event: str, payload: object) -> float:
    body, headers = signed(event, payload, guid)
    started = time.perf_counter()
    browser.post("/github/webhook", content=body, headers=headers).raise_for_status()
    return time.perf_counter() - started


def backfill_and_polls(opwatch: Any, github: Any, browser: Any) -> None:
    long_ago = datetime.now(UTC) - timedelta(days=9)
    for number in range(1, MERGED + 1):
        times = {"merged_at": long_ago, "updated_at": long_ago - timedelta(seconds=number)}
        github.forge.pulls[number] = Pull(number, "Merged", None, "a" * 40, state="closed", **times)
    link = {"repository": 1, "full_name": "owner/project", "language": "en"}
    browser.submit("/admin/bot/link/add/", **link)
    toy.wait_for(lambda: opwatch.query("SELECT count(*) FROM dashboard_pullrequest") == [(MERGED,)])
    print(f"Linking and backfill of {MERGED} PRs: {len(github.requests)} requests")

    browser.submit("/admin/bot/link/1/change/", **link, live="on")
    time.sleep(3)
    polls, remaining = len(github.requests), github.remaining
    time.sleep(10)
    print(f"{len(github.requests) - polls} idle polls used {remaining - github.remaining} of the rate limit")


def comment_delays(opwatch: Any, forge: Any, browser: Any) -> None:
    delays = []
    for number in range(OPENED):
        pull = forge.open({"toy.py": toy.source(f"{toy.WRONG}  # {number}")})
        send(browser, *forge.events[-1])
        while not forge.said_by(TOKEN_USER, pull):
            time.sleep(0.01)
        posted = datetime.now(UTC).replace(tzinfo=None)
        [(last_result,)] = opwatch.query("SELECT max(ended_at) FROM dashboard_attempt")
        delays.append((posted - datetime.fromisoformat(last_result)).total_seconds())
    print(f"From the last result to the comment, {OPENED} PRs: at most {max(delays):.2f} s")


def webhook_times(forge: Any, browser: Any, pause: float) -> None:
    """Each makes the worker read a pull request again meanwhile. 25 kB is the size of GitHub's own."""
    repository = {"id": forge.id, "full_name": forge.name}
    payload = {
        "repository": repository,
        "pull_request": {"number": len(forge.pulls)},
        "padding": "x" * 25_000,
    }
    seconds = []
    for number in range(WEBHOOKS):
        seconds.append(send(browser, f"timed-{pause}-{number}", "pull_request", payload))
        time.sleep(pause)
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{WEBHOOKS} webhooks, {pause} s apart: median {median * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        repo, opwatch = Repo.create(Path(name, "project")), Installation(Path(name))
        repo.commit("Start", {"toy.py": toy.source()})
        github = StandIn(Forge(repo))
        github.checks_per_route = 0
        opwatch.env |= {
            "OPWATCH_GITHUB_API_URL": github.url,
            "OPWATCH_GITHUB_TOKEN": "user-token",
            "OPWATCH_GITHUB_WEBHOOK_SECRET": SECRET,
            "OPWATCH_POLL_SECONDS": "2",
        }
        opwatch.ingest_toy(repo, source=f"{github.url}/owner/project.git")
        browser = opwatch.serve()
        try:
            backfill_and_polls(opwatch, github, browser)
            comment_delays(opwatch, github.forge, browser)
            webhook_times(github.forge, browser, pause=0.2)
            webhook_times(github.forge, browser, pause=0)
        finally:
            opwatch.processes[0].terminate()
            opwatch.processes[0].wait()
    sys.exit("\n".join(github.violations) or None)


if __name__ == "__main__":
    main()
