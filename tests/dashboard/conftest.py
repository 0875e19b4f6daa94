import pytest

from dashboard.triage.tasks import read_changes
from opwatch.celery import app
from tests.dashboard.world import ScriptedRunner, World, ingest


@pytest.fixture(autouse=True)
def _server(transactional_db, settings, tmp_path):
    """Real commits, so that what waits for one happens; the server's tasks run where they are sent."""
    settings.OPWATCH_HOME = tmp_path / "home"
    settings.OPWATCH_HOME.mkdir()
    settings.OPWATCH_BROKER_URL = settings.OPWATCH_RUNNER_BROKER_URL = "memory://"
    settings.OPWATCH_GITHUB_URL = settings.OPWATCH_GITHUB_API_URL = "http://127.0.0.1:1"
    settings.OPWATCH_GITHUB_APP_ID = settings.OPWATCH_GITHUB_TOKEN = ""
    settings.OPWATCH_LEASE_SECONDS = 3600  # a scripted runner has no heartbeat
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    settings.WHITENOISE_AUTOREFRESH = True  # or each new client would list all the static files
    app.conf.update(task_always_eager=True, task_eager_propagates=True, broker_url="memory://")


@pytest.fixture
def world(repo, request, monkeypatch):
    """Only a test marked `triaged` has each merge read for findings, which takes a fifth of its time."""
    if not request.node.get_closest_marker("triaged"):
        monkeypatch.setattr(read_changes, "delay", lambda _: None)
    repo.commit("Start", {"version": "0"})
    return World(repo, ingest(repo), ScriptedRunner())
