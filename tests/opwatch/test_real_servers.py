"""An installation moves from SQLite to the production stack, where real runners attach to it."""

import shutil

import pytest

from tests import toy
from tests.bot.forge import STRANGER
from tests.bot.routes import TOKEN_USER
from tests.opwatch.conftest import Browser, Installation
from tests.runner.test_sandbox import WORKS as SANDBOX_WORKS
from tests.servers import NO_KEEP_ALIVE, NotInstalled
from tests.stack import Stack
from tests.stack_github import LINK, deliver, headlines, toy_on_github, verdicts

ADMIN = {"username": "维护者", "password": "a password from before"}
TITLE = "加速 sum"
# In one process, since a start of Django costs as much as all of this.
BEFORE_THE_MOVE = """
from django.conf import settings
from django.core.management import call_command
from bot.tasks import poll_all, sweep
from opwatch.celery import app
from tests.dashboard.world import SUM, ScriptedRunner
settings.ALLOWED_HOSTS, settings.OPWATCH_RUNNER_BROKER_URL = ["*"], "memory://"
app.conf.task_always_eager = True
call_command("ingest", "{source}", "--config", "{folder}/opwatch.toml")
{link}
runner = ScriptedRunner(script={{"{broken}": {{SUM: "wrong"}}}})
poll_all()
sweep()
runner.work()
Runner.objects.update(seen_at=None)
User.objects.create_superuser(**{admin})
tokens = [Runner.objects.create(name=name).issue_token() for name in ("bare", "sandboxed")]
call_command("backup", "{folder}/backup.zip")
print(*tokens)
"""
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    with toy_on_github(tmp_path_factory.mktemp("github")) as server:
        yield server


@pytest.fixture(scope="module")
def before(github, tmp_path_factory, migrated_home):
    """On SQLite, with one pull request judged and commented on."""
    opwatch = Installation(folder := tmp_path_factory.mktemp("sqlite"))
    shutil.copytree(migrated_home, folder / "home")
    (folder / "adapter.py").write_text(toy.ADAPTER)
    (folder / "opwatch.toml").write_text(toy.SETTINGS)
    broken = github.forge.open({"toy.py": toy.source(toy.WRONG)}, title=TITLE).head
    github.forge.events.clear()
    code = BEFORE_THE_MOVE.format(
        source=github.clone_url, folder=folder, link=LINK, broken=broken, admin=ADMIN
    )
    done = opwatch.run("shell", "--command", code, **github.settings)
    assert done.returncode == 0, done.stderr
    opwatch.tokens = dict(zip(("bare", "sandboxed"), done.stdout.split()[-2:], strict=True))
    return opwatch


def row_counts(database, tables):
    return dict(
        database.query(" UNION ".join(f"SELECT '{each}', count(*) FROM {each}" for (each,) in tables))
    )


@pytest.fixture(scope="module")
def stack(github, before, tmp_path_factory):
    """Only what a verdict needs. With no scheduler, nothing makes up for a message that is lost."""
    try:
        with Stack(tmp_path_factory.mktemp("stack"), OPWATCH_HTTPS_ONLY="false", **github.settings) as stack:
            done = stack.run("restore", before.folder / "backup.zip", service="prepare")
            assert done.returncode == 0, done.stderr
            stack.restored = row_counts(stack, before.query(TABLES))
            stack.services["worker"]["command"] = ["opwatch", "worker", "--queue", "verdicts"]
            for name in ("web", "worker"):
                stack.start(name)
            toy.wait_for(lambda: stack.is_healthy("web"), 300, pause=0.5)
            yield stack
    except NotInstalled as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="module")
def admin(stack):
    with Browser(
        base_url=stack.url, follow_redirects=True, trust_env=False, timeout=60, limits=NO_KEEP_ALIVE
    ) as browser:
        browser.get("/login/")
        assert "Log out" in browser.submit("/login/", **ADMIN).text
        yield browser


def test_all_that_was_on_sqlite_is_on_postgresql(before, stack, admin):
    assert stack.restored == row_counts(before, before.query(TABLES))
    reports = "SELECT id, packed_report, packed_log FROM dashboard_attempt"
    assert set() < set(before.query(reports)) <= set(stack.query(reports))
    page = admin.get("/r/project/pull/1/").text
    for said in (TITLE, 'data-state="regression" id="verdict"', "sum/forward/float32/basic"):
        assert said in page


def test_a_runner_waits_on_redis_as_its_own_user_until_it_is_revoked(before, stack, admin):
    stack.start("bare", "runner", OPWATCH_RUNNER_TOKEN=before.tokens["bare"], OPWATCH_RUNNER_SANDBOX="")
    [(pk,)] = stack.query("SELECT id FROM dashboard_runner WHERE name = 'bare'")
    with stack.brokers["wake-broker"].client() as redis:

        def connected():
            return {(each["user"], each["cmd"]) for each in redis.client_list() if each["user"] != "default"}

        [user] = toy.wait_for(lambda: [user for user, command in connected() if command == "brpop"])
        assert user.startswith(f"opwatch-runner-{pk}-")
        assert redis.acl_log() == []  # Celery has asked for nothing that this user may not do

        admin.submit("/admin/dashboard/runner/", action="revoke_token", _selected_action=pk)
        assert user not in {*redis.acl_users(), *dict(connected())}
    assert stack.processes["bare"].wait(120) == 2
    assert "token was revoked" in stack.log("bare")


@pytest.mark.skipif(not SANDBOX_WORKS, reason="bubblewrap is not installed, or may not make namespaces here")
def test_a_strangers_pull_request_runs_once_approved_and_reaches_nothing(github, before, stack):
    stack.start("sandboxed", "runner", OPWATCH_RUNNER_TOKEN=before.tokens["sandboxed"])
    reaches = (
        f"os.path.exists('{stack.folder}/.env')",
        f"__import__('socket').socket().connect_ex(('127.0.0.1', {stack.postgres.port})) == 0",
        f"'{before.tokens['sandboxed']}' in str(os.environ)",
    )
    with github.lock:
        prying = toy.source(f"result = result + any([{', '.join(reaches)}])")
        pull = github.forge.open({"toy.py": prying}, user=STRANGER, fork=STRANGER)

    runs = (
        "SELECT name, platform FROM dashboard_attempt JOIN dashboard_run ON dashboard_run.id = run_id "
        "LEFT JOIN dashboard_runner ON dashboard_runner.id = runner_id WHERE name IS DISTINCT FROM 'scripted'"
    )
    deliver(stack, github)
    assert toy.wait_for(lambda: headlines(github, pull)) == ["Waiting for a maintainer"]
    assert stack.query(runs) == []

    with github.lock:
        github.forge.comment(pull, f"/opwatch run {pull.head}")
    deliver(stack, github)
    toy.wait_for(lambda: verdicts(stack)[pull.head] not in ("not_run", "pending"), 300, pause=0.5)
    assert verdicts(stack)[pull.head] == "unchanged"
    toy.wait_for(lambda: headlines(github, pull) == ["No regression"])
    assert {(name, platform.split()[-1]) for name, platform in stack.query(runs)} == {("sandboxed",) * 2}
    assert "ran the changed code" in github.forge.said_by(TOKEN_USER, pull)[0]
    stack.stop("sandboxed")
