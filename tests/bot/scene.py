"""Opwatch, linked to the stand-in, with a scripted runner."""

from dataclasses import dataclass

from django.test import Client
from django.utils import timezone

from bot import tasks
from bot.models import Conversation, Link, Spending, Write
from bot.publishing.comment import MARKER
from dashboard import tasks as dashboard_tasks
from dashboard.ingest.updating import ingest
from dashboard.models import Repository
from dashboard.triage.models import Standing
from tests.bot.forge import Forge
from tests.bot.routes import BOT
from tests.bot.stand_in import SECRET, StandIn, signed
from tests.dashboard.world import ScriptedRunner


@dataclass
class Scene:
    forge: Forge
    github: StandIn
    link: Link
    runner: ScriptedRunner
    author: str = BOT

    def open(self, script=None, files=None, **fields):
        pull = self.forge.open(files or {"sum.py": f"# {next(self.forge.ids)}\n"}, **fields)
        self.runner.script[pull.head] = script or {}
        return pull

    def push(self, pull, script=None, **options):
        self.runner.script[self.forge.push(pull, {"sum.py": f"# {next(self.forge.ids)}\n"}, **options)] = (
            script or {}
        )

    def send(self, guid, event, payload):
        body, headers = signed(event, payload, guid)
        assert Client().post("/github/webhook", body, "application/json", headers=headers).status_code == 202

    def deliver(self):
        while self.forge.events:
            self.send(*self.forge.events.pop(0))

    def settle(self):
        self.deliver()
        self.runner.work()
        self.deliver()

    def let_time_pass(self):
        """Every pause, turn and limit runs out, and the scheduled tasks run."""
        Conversation.objects.update(not_before=None)
        for field in ("ci_due_at", "mergeable_due_at"):
            Conversation.objects.exclude(**{field: None}).update(**{field: timezone.now()})
        Spending.objects.all().delete()
        Link.objects.update(paused_until=None)
        Write.objects.all().delete()
        dashboard_tasks.sweep()
        tasks.poll_all()
        tasks.sweep()

    def comment(self, pull):
        """The bot's one comment, if there is one."""
        ours = [body for body in self.forge.said_by(self.author, pull) if body.endswith(MARKER)]
        assert len(ours) <= 1
        return ours[0] if ours else None

    def headline(self, pull):
        return (self.comment(pull) or "").partition("**Opwatch: ")[2].partition("**")[0] or None

    def answers(self, pull):
        return [body for body in self.forge.said_by(self.author, pull) if not body.endswith(MARKER)]

    def conclusions(self, sha):
        return [run.get("conclusion") for run in self.forge.check_runs.values() if run["head_sha"] == sha]

    def waiting(self, pull):
        return Standing.objects.values_list("waits_for", "reason").get(pull__number=pull.number)

    def silence(self, pull):
        return Conversation.objects.get(number=pull.number).silence


def link_scene(github, settings, key_file):
    """A live link, as an App, to a repository with one commit."""
    settings.OPWATCH_GITHUB_API_URL, settings.OPWATCH_GITHUB_WEBHOOK_SECRET = github.url, SECRET
    settings.OPWATCH_GITHUB_APP_ID, settings.OPWATCH_GITHUB_KEY_FILE = "1", key_file
    github.forge.repo.commit("Start", {"sum.py": "# start\n"})
    repository = Repository(name="project", source=f"{github.url}/owner/project.git", preset="sample")
    ingest(repository, None)
    link = Link.objects.create(repository=repository, full_name="owner/project", live=True)
    tasks.poll_all()
    return Scene(github.forge, github, link, ScriptedRunner())
