"""The release's production stack is stopped with work in every queue, and comes up on today's code."""

import json
import subprocess

import pytest

from tests import toy
from tests.servers import NotInstalled
from tests.stack import ROOT, Stack
from tests.stack_github import LINK, deliver, headlines, ingest_toy, toy_on_github, verdicts

pytestmark = pytest.mark.thorough

RELEASE = "8cc526f"
HEADLINES = {"regression": "Regression", "unchanged": "No regression"}
RUNNING = (
    "SELECT 1 FROM dashboard_attempt JOIN dashboard_run ON dashboard_run.id = run_id "
    "JOIN dashboard_commit ON dashboard_commit.id = commit_id WHERE state = 'running'"
)
# Nothing is polled, so all that follows comes of what the release left.
SECONDS = {"OPWATCH_SWEEP_SECONDS": "2", "OPWATCH_FETCH_SECONDS": "86400", "OPWATCH_POLL_SECONDS": "86400"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks the release, {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.fixture
def github(tmp_path):
    with toy_on_github(tmp_path) as server:
        yield server


@pytest.fixture
def stack(release, github, tmp_path):
    try:
        with Stack(tmp_path, root=release, **SECONDS, **github.settings) as started:
            yield started
    except NotInstalled as reason:
        pytest.skip(str(reason))


def queued_tasks(stack):
    with stack.brokers["broker"].client() as redis:
        return [json.loads(each)["headers"]["task"] for each in redis.lrange("celery", 0, -1)]


def states(stack):
    return [state for (state,) in stack.query("SELECT state FROM dashboard_attempt")]


@pytest.mark.parametrize("runner", ["upgraded", "left as it is"])
def test_what_the_release_has_queued_is_finished(stack, github, runner):
    forge, due = github.forge, {}

    def merge(statement, verdict):
        due[head := forge.repo.commit("A merge", {"toy.py": toy.source(statement)})] = verdict
        forge.announce("push")
        return head

    def propose(statement, verdict):
        with github.lock:
            due[forge.open({"toy.py": toy.source(statement)}).head] = verdict

    def until(condition):
        assert all(deliver(stack, github).values())
        toy.wait_for(condition, 240, pause=0.5)

    def all_is_said():
        judged = {head: verdict for head, verdict in verdicts(stack).items() if head in due}
        if len(judged) < len(due) or {"pending", "not_run"} & set(judged.values()):
            return False
        assert judged == due
        return all(headlines(github, each) == [HEADLINES[due[each.head]]] for each in forge.pulls.values())

    def held_by(name):
        """A file, and a statement that holds up a run for as long as that is there."""
        (file := stack.folder / name).touch()
        return file, f"while os.path.exists('{file}'): time.sleep(0.1)"

    def is_running(head):
        return stack.query(f"{RUNNING} AND sha = '{head}'")

    stack.up()
    ingest_toy(stack, github.clone_url, "case_timeout = 900")
    stack.python(LINK)
    stack.start("runner", OPWATCH_RUNNER_SANDBOX="", OPWATCH_RUNNER_JOBS="1")
    propose(toy.WRONG, "regression")
    until(all_is_said)

    first_gate, waits = held_by("first")
    first = merge(waits, "unchanged")
    until(lambda: is_running(first))
    second_gate, waits = held_by("second")
    second = merge(waits, "unchanged")
    merge(f"{toy.WRONG}  # merged", "regression")
    merge("pass  # mended", "fixed")
    until(lambda: states(stack).count("queued") == 3)
    stack.stop("worker")
    first_gate.unlink()
    propose("pass  # tidied", "unchanged")
    propose(f"{toy.WRONG}  # again", "regression")
    until(lambda: is_running(second))
    stack.stop("scheduler", "web", *["runner"] * (runner == "upgraded"))
    assert {"dashboard.tasks.judge", "bot.tasks.handle_delivery"} <= set(queued_tasks(stack))
    assert "queued" in states(stack)

    stack.build(ROOT)
    assert stack.run("migrate", "--check").returncode  # so it was the release that ran until now
    stack.up()
    second_gate.unlink()
    if runner == "upgraded":
        stack.start("runner", OPWATCH_RUNNER_SANDBOX="")
    until(all_is_said)

    with github.lock:
        due[forge.push(forge.pulls[1], {"toy.py": toy.source("pass  # reviewed")})] = "unchanged"
    until(all_is_said)
    until(lambda: not queued_tasks(stack) and not {"queued", "running"} & set(states(stack)))
    [(offer,)] = stack.query("SELECT offer FROM dashboard_runner WHERE name = 'bundled-cpu'")
    assert offer["traces"] is (runner == "upgraded")
    errors = [line for name in stack.processes for line in stack.log(name).splitlines() if '"ERROR"' in line]
    assert errors == []
