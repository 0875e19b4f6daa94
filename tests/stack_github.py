"""The production stack, linked to the stand-in for GitHub, and what each then says of a change."""

import re
from contextlib import contextmanager, suppress

import httpx

from tests import toy
from tests.bot.forge import Forge
from tests.bot.routes import TOKEN_USER
from tests.bot.stand_in import StandIn, signed
from tests.repos import Repo

LINK = "Link(repository=Repository.objects.get(name='project'), full_name='owner/project', live=True).save()"


@contextmanager
def toy_on_github(folder, source=None):
    repo = Repo.create(folder / "project")
    repo.commit("Start", {"toy.py": source or toy.source()})
    with StandIn(Forge(repo)) as github:
        github.checks_per_route, github.handle_error = 0, lambda *_: None  # its clients die in mid-request
        github.clone_url = f"{github.url}/owner/project.git"
        github.settings = {"OPWATCH_GITHUB_API_URL": github.url, "OPWATCH_GITHUB_TOKEN": "user-token"}
        try:
            yield github
        finally:
            github.shutdown()


def ingest_toy(stack, source, *settings):
    (stack.folder / "adapter.py").write_text(toy.ADAPTER)
    (stack.folder / "opwatch.toml").write_text(
        "\n".join(['adapter = "adapter.py"', "nightly_hour = -1", *settings])
    )
    done = stack.run("ingest", source, "--config", stack.folder / "opwatch.toml")
    assert done.returncode == 0, done.stderr


def deliver(stack, github):
    """Each webhook is sent once, as GitHub does it. By their ids, whether they were acknowledged."""
    acknowledged, events = {}, github.forge.events
    while events:
        guid, event, payload = events.pop(0)
        body, headers = signed(event, payload, guid, stack.variables["OPWATCH_GITHUB_WEBHOOK_SECRET"])
        acknowledged[guid] = False
        with suppress(httpx.TransportError):
            reply = stack.http.post("/github/webhook", content=body, headers=headers, timeout=10)
            acknowledged[guid] = reply.is_success
    return acknowledged


def verdicts(stack):
    """By the change's head."""
    return dict(
        stack.query("SELECT sha, verdict FROM dashboard_change JOIN dashboard_commit c ON c.id = head_id")
    )


def headlines(github, pull):
    """Of the bot's comments, of which there should be one."""
    with github.lock:
        comments = github.forge.said_by(TOKEN_USER, pull)
    return [found[1] for each in comments if (found := re.search(r"\*\*Opwatch: ([^:*]*)", each))]
