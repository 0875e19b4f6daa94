"""What the fault run does to the installation.

Each fault calls `push` once, for its share of the changes, and returns counts of what it hit. It has struck
only if none of them is 0, and it raises TimeoutError where it waits for a hit in vain.
"""

import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.crawler import Crawler
from benchmarks.fault_site import RUNNERS, Site
from opcheck.core.report import Status
from runner import disk
from runner.protocol import UNREADABLE

VISITORS = 50
Push = Callable[[], None]
Hits = dict[str, int]


def runner_killed(site: Site, push: Push) -> Hits:
    with _run_under_way(site, push) as (runner, attempt):
        site.stack.kill(runner)
    site.stack.start(runner)
    return {"runs taken back": site.until(lambda: site.count(f"{attempt} AND state = 'lost'"))}


def runner_frozen(site: Site, push: Push) -> Hits:
    """For longer than its lease. It wakes with a run that is another's by then."""
    with _run_under_way(site, push) as (runner, attempt):
        refusals = _new_lines(site, runner, "given to another runner")
        with _frozen(site, [runner]):
            lost = site.until(lambda: site.count(f"{attempt} AND state = 'lost'"))
    return {"runs taken back": lost, "late runs refused": site.until(refusals)}


def runner_slow(site: Site, push: Push) -> Hits:
    """It keeps its leases, and one case takes it longer than the limit."""
    with ExitStack() as spell:
        with _run_under_way(site, push) as (runner, attempt):
            spell.enter_context(_present(site.beside_home(runner, "slow")))
        [(first, runner_id)] = site.stack.query(f"SELECT id, runner_id FROM {attempt}")

        def timeouts() -> int:
            """Not only in that run, which may be a repeat with a longer limit."""
            ended = f"dashboard_attempt WHERE id >= {first} AND runner_id = {runner_id} AND state = 'done'"
            paths = [f"/attempts/{pk}/report.json" for (pk,) in site.stack.query(f"SELECT id FROM {ended}")]
            cases = [case for path in paths for case in site.stack.http.get(path).json()["cases"]]
            return sum(case["status"] == Status.TIMEOUT for case in cases)

        hits = {"cases timed out": site.until(timeouts)}
        time.sleep(site.chance.uniform(0, site.lease_seconds))  # so that it ends anywhere in the repeats
    return hits


def runners_disk_full(site: Site, push: Push) -> Hits:
    with ExitStack() as spell:
        with _run_under_way(site, push) as (runner, attempt):
            spell.enter_context(site.disks[runner].filled())
        site.until(lambda: site.count(f"{attempt} AND state != 'running'"))
    return {"runs handed back": site.count(f"{attempt} AND strpos(problem, $${disk.FULL}$$) > 0")}


def servers_disk_full(site: Site, push: Push) -> Hits:
    with site.disks["server"].filled():
        push()
        failed = site.until(lambda: site.count("dashboard_repository WHERE fetch_error LIKE '%is full%'"))
        ready = site.stack.http.get("/readyz").json()
        time.sleep(site.chance.uniform(0, site.lease_seconds))
    return {"fetches failed": failed, "times named by /readyz": int(ready.get("disk") == "full")}


def github_away(site: Site, push: Push) -> Hits:
    """First git alone, so that a pull request is known and cannot be fetched. Then the API too."""

    def hang_up() -> None:
        raise ConnectionResetError

    github, before = site.github, (site.github.on_git, site.github.fault)
    github.on_git = hang_up
    try:
        push()
        hits = {
            "fetches failed": site.until(lambda: site.count("dashboard_repository WHERE fetch_error != ''")),
            "pull requests put off": site.until(lambda: site.count("bot_conversation WHERE problem != ''")),
        }
        github.fault = lambda *_: (503, {}, False)
        return hits | {"polls failed": site.until(lambda: site.count("bot_link WHERE problem LIKE '%503%'"))}
    finally:
        github.on_git, github.fault = before


def clone_away(site: Site, push: Push) -> Hits:
    """As on a network disk. It has no mirror, so the runs that are queued lose their files."""
    clone = site.project.clone
    with _frozen(site, RUNNERS):
        push()
        site.until(lambda: site.count(f"dashboard_commit WHERE sha = '{clone.head}'"))
        away = clone.path.rename(f"{clone.path}.away")
    try:
        waiting = f"dashboard_attempt WHERE state = 'queued' AND strpos(problem, '{UNREADABLE}') > 0"
        return {"runs put off": site.until(lambda: site.count(waiting))}
    finally:
        away.rename(clone.path)


def crowd(site: Site, push: Push) -> Hits:
    """It stays until this share of the changes is judged."""
    headers = {"X-Forwarded-Proto": "https"}
    with Crawler(site.stack.url, VISITORS, ["/", "/r/project/", "/r/clone/"], headers) as visitors:
        site.until(lambda: visitors.statuses.total() > VISITORS)
        push()
        site.until(lambda: not site.project.unjudged(), leases=60)
    site.mistakes += [f"{address} answered {status}" for address, status in visitors.failures]
    return {"pages served": visitors.statuses[200]}


def workers_killed(site: Site, push: Push) -> Hits:
    hits = _at_a_busy_moment(site, push)
    for name in _workers(site):
        site.stack.kill(name)
        site.stack.start(name)
    return hits


def scheduler_killed(site: Site, push: Push) -> Hits:
    hits = _at_a_busy_moment(site, push)
    site.stack.kill("scheduler")
    site.stack.start("scheduler")
    return hits


def web_killed(site: Site, push: Push) -> Hits:
    """Nobody sends its webhooks again, so only polling can find these changes."""
    sent = len(site.project.webhooks)
    site.stack.kill("web")
    push()
    site.stack.start("web")
    site.until(lambda: site.stack.is_healthy("web"))
    return {"webhooks lost": list(site.project.webhooks.values())[sent:].count(False)}


def postgresql_crashed(site: Site, push: Push) -> Hits:
    hits = _at_a_busy_moment(site, push)
    connections = site.count("pg_stat_activity WHERE datname = 'opwatch' AND pid != pg_backend_pid()")
    site.stack.postgres.restart()
    return hits | {"connections cut": connections}


def redis_emptied(site: Site, push: Push) -> Hits:
    """While the workers are behind, or it would hold nothing."""
    with _frozen(site, _workers(site)), site.stack.brokers["broker"].client() as redis:
        push()
        tasks = site.until(lambda: sum(map(redis.llen, redis.scan_iter(_type="list"))))
        redis.flushall()
    return {"tasks lost": tasks}


def redis_restarted(site: Site, push: Push) -> Hits:
    hits = _at_a_busy_moment(site, push)
    with site.stack.brokers["wake-broker"].client() as redis:
        logins = len(set(redis.acl_users()) - {"default"})
    for server in site.stack.brokers.values():
        server.restart()
    return hits | {"runners' logins lost": logins}


FAULTS: dict[str, Callable[[Site, Push], Hits]] = {
    "runner-killed": runner_killed,
    "runner-frozen": runner_frozen,
    "runner-slow": runner_slow,
    "runner-disk-full": runners_disk_full,
    "server-disk-full": servers_disk_full,
    "github-away": github_away,
    "clone-away": clone_away,
    "crowd": crowd,
    "workers-killed": workers_killed,
    "scheduler-killed": scheduler_killed,
    "web-killed": web_killed,
    "postgresql-crashed": postgresql_crashed,
    "redis-emptied": redis_emptied,
    "redis-restarted": redis_restarted,
}


@contextmanager
def _run_under_way(site: Site, push: Push) -> Iterator[tuple[str, str]]:
    """A runner that is held in the middle of a case, and the SQL for that attempt."""
    with ExitStack() as held:
        for name in RUNNERS:
            site.beside_home(name, "waiting").unlink(missing_ok=True)
        holds = {name: held.enter_context(_present(site.beside_home(name, "held"))) for name in RUNNERS}
        push()

        def running() -> list[tuple[str, int]]:
            rows = site.stack.query(
                "SELECT name, a.id FROM dashboard_attempt a JOIN dashboard_runner r ON r.id = runner_id "
                "WHERE state = 'running' ORDER BY a.id DESC"
            )
            return [(name, pk) for name, pk in rows if site.beside_home(name, "waiting").exists()]

        runner, pk = site.until(running)[0]
        for other in holds.keys() - {runner}:
            holds[other].unlink()
        yield runner, f"dashboard_attempt WHERE id = {pk}"


def _at_a_busy_moment(site: Site, push: Push) -> Hits:
    """Just as a run has ended, when it is judged and the bot writes."""
    push()
    ended = site.count(done := "dashboard_attempt WHERE state = 'done'")
    site.until(lambda: site.count(done) > ended)
    time.sleep(site.chance.uniform(0, 0.2))
    return {"changes under way": len(site.project.unjudged())}


@contextmanager
def _frozen(site: Site, names: Iterable[str]) -> Iterator[None]:
    with ExitStack() as thaw:
        for name in names:
            os.killpg(group := site.stack.processes[name].pid, signal.SIGSTOP)
            thaw.callback(os.killpg, group, signal.SIGCONT)
        yield


@contextmanager
def _present(file: Path) -> Iterator[Path]:
    file.touch()
    try:
        yield file
    finally:
        file.unlink(missing_ok=True)


def _workers(site: Site) -> list[str]:
    return [name for name in site.stack.server_processes if "worker" in site.stack.services[name]["command"]]


def _new_lines(site: Site, name: str, words: str) -> Callable[[], int]:
    before = site.stack.log(name).count(words)
    return lambda: int(site.stack.log(name).count(words) - before)
