"""A private repository with one of everything, and hostile text wherever a stranger can put any."""

from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace

from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone

from bot import tasks
from bot.models import Link
from dashboard.access.audit import record
from dashboard.access.models import ApiToken
from dashboard.coverage.assessing import assess_branch
from dashboard.ingest.updating import ingest
from dashboard.judging.bisecting import bisect
from dashboard.judging.requests import rerun
from dashboard.models import Change, Repository
from dashboard.splits.tasks import split_soon
from dashboard.triage.models import FollowUp
from tests.bot.forge import MAINTAINER, STRANGER
from tests.bot.scene import Scene
from tests.changes.coverage.test_reports import lcov
from tests.dashboard.world import CASES, SUM, ScriptedRunner, done, report_of
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS, register
from tests.repos import Repo
from tests.site.hostile import hostile, hostile_path

PRIVATE, PUBLIC = "hushed", "open"
# An uploaded report, or a runner, can give a case any id.
ODD_CASE = f"sum/forward/{hostile_path('case').replace(' ', '')}/basic"


@dataclass
class Stage:
    scene: Scene
    repository: Repository
    merged: Change
    """It regressed on the branch."""
    proposed: Change
    rows: dict
    """By the word that stands before its id in an address."""
    users: dict
    tokens: dict

    def client(self, who, **options):
        """Logged in, or anonymous."""
        client = Client(**options)
        if who in self.users:
            client.force_login(self.users[who])
        return client

    def script(self, who):
        """With a token, and no session."""
        return Client(headers={"Authorization": f"Bearer {self.tokens[who]}"})


def build(github, folder):
    repo = github.forge.repo
    repo.commit("Start", FRAMEWORK)
    repository = Repository(
        name=PRIVATE, source=f"{github.url}/owner/project.git", preset="sample", private=True
    )
    ingest(repository, None)
    other = Repo.create(folder / "other")
    other.commit("Start", {"README": ""})
    ingest(Repository(name=PUBLIC, source=str(other.path)), None)
    link = Link.objects.create(repository=repository, full_name="owner/project", live=True)
    tasks.poll_all()
    scene = Scene(github.forge, github, link, ScriptedRunner(environments={PRIVATE: "one"}))

    merged = _merge_a_regression(scene)
    _revert_something(scene)
    proposed = _propose(scene)
    check = merged.checks.get(tier="quick")
    assert check.verdict == "regression", check.reason
    list(assess_branch(repository.branches.get()))
    split_soon(repository, [merged, proposed])
    _upload_lines(repository, merged)
    users = {
        "reader": User.objects.create_user("reader"),
        "admin": User.objects.create_superuser("admin"),
    }
    Group.objects.get_or_create(name="Rerun")  # an earlier test may have emptied the database
    tokens = {who: ApiToken.objects.create(user=user, name=hostile("token")) for who, user in users.items()}
    expiry = timezone.now() + timedelta(days=1)
    mute = repository.mutes.create(pattern="mean/*", reason=hostile("mute"), expires_at=expiry)
    repository.finds.create(case_id=ODD_CASE, variant="cpu", run=check.head.run, message=hostile("find"))
    record(SimpleNamespace(user=users["admin"], resolver_match=None), mute, hostile("action"))
    bisection = bisect(check, SUM, hostile("asker"))
    # One run stays under way and one in the queue, for the pages that show those.
    rerun(proposed.checks.get(tier="quick").head.run, hostile("asker"))
    assert scene.runner.claim()
    Repository.objects.filter(pk=repository.pk).update(fetch_error=hostile("fetch"))
    rows = {
        **dict.fromkeys(["changes", "diffs", "splits", "triage", "lineage"], proposed),
        **dict.fromkeys(["checks", "from"], check),
        "runs": check.head.run,
        "attempts": check.head,
        "pulls": proposed.pull_request,
        "runners": scene.runner.row,
        "mutes": mute,
        "bisections": bisection,
        "followups": FollowUp.objects.earliest("pk"),
        "tokens": tokens["admin"],
    }
    secrets = {who: token.issue_token() for who, token in tokens.items()}
    return Stage(scene, repository, merged, proposed, rows, users, secrets)


def _failing(*ids):
    def outcome(job):
        statuses, selection = dict.fromkeys(ids, "wrong"), job.selection
        report = report_of(statuses, selection.ids or (*CASES, ODD_CASE), selection.repeats, hostile("error"))
        return done(report, hostile("log"))

    return outcome


def _merge_a_regression(scene):
    forge = scene.forge
    scene.runner.script[forge.repo.head] = _failing()
    pull = scene.open(_failing(SUM, ODD_CASE), title=hostile("title"))
    forge.comment(pull, f"Please add a test. {hostile('remark')}", STRANGER)
    forge.comment(pull, f"Will fix it in the next PR. {hostile('promise')}", MAINTAINER)
    scene.settle()
    forge.merge(pull)
    author = {"GIT_AUTHOR_NAME": hostile("author")}  # git drops its angle brackets
    forge.repo.git(
        "commit", "--amend", "--reset-author", "-m", f"{pull.title} (#1)", "-m", hostile("message"), **author
    )
    pull.merge_sha = forge.repo.head
    scene.runner.script[pull.merge_sha] = _failing(SUM, ODD_CASE)
    scene.settle()
    return Change.objects.get(head__sha=pull.merge_sha)


def _revert_something(scene):
    repo = scene.forge.repo
    scene.runner.script[repo.commit(hostile("title"), {"extra.py": "x = 1\n"})] = _failing(SUM, ODD_CASE)
    repo.git("revert", "--no-edit", "HEAD")
    scene.forge.announce("push")
    scene.settle()


def _propose(scene):
    kernel = f"{KERNELS}/gpu/{hostile_path('path')}_kernel.cu"
    files = {
        kernel: f"// {hostile('diff')}\n{register('mean', 'GPU')}PD_REGISTER_KERNEL(",
        f"{hostile_path('path')}/a.py": "breakpoint()\n",
    }
    pull = scene.open(
        _failing(*CASES, ODD_CASE), files, title=hostile("title"), labels=[hostile("label")[:50]]
    )
    scene.forge.comment(pull, hostile("remark"), STRANGER)
    scene.settle()
    return Change.objects.get(head__sha=pull.head)


def _upload_lines(repository, change):
    token = repository.upload_tokens.create(name=hostile("token")).issue_token()
    reply = Client(headers={"Authorization": f"Bearer {token}"}).post(
        f"/api/v1/repositories/{PRIVATE}/coverage?commit={change.head.sha}",
        lcov({f"{KERNELS}/impl/sum_kernel_impl.h": {1: 1}}),
        "text/plain",
    )
    assert reply.status_code == 200
