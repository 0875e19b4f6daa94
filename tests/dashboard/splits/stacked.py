"""A huge change of one file a part, and a runner whose results follow the files that it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.contrib.auth.models import Permission, User
from django.test import Client

from dashboard.splits.models import Part, Split
from opcheck.core.report import Report
from tests.dashboard.world import CASES, ScriptedRunner, World, change_at, done, ingest, report_of

SETTINGS = 'target = "sample"\nmost_touched_ops = 0\n{}\n[split]\nfiles = 2\n'
SUM, _, MEAN = CASES


def files(count):
    return {f"f{number}.txt": f"line {number}\n" for number in range(1, count + 1)}


@dataclass
class ReadingRunner(ScriptedRunner):
    """`rule` maps a commit's paths to its statuses, an import error, or a whole outcome."""

    rule: Callable = field(default=lambda paths: {})

    def paths(self, job):
        listing = self.post(f"leases/{job.lease}/listing", {"tree": job.revision.tree})
        assert listing.status_code == 200
        return {entry.partition(b"\t")[2].decode() for entry in listing.content.split(b"\0")[:-1]}

    def outcome(self, job):
        said = self.rule(self.paths(job))
        if isinstance(said, str):
            return done(Report(import_error=said))
        return (
            said
            if "ending" in said
            else done(report_of(said, job.selection.ids or CASES, job.selection.repeats))
        )


def watched(repo, more="", split="", **runner):
    repo.commit("Start", {"version": "0"})
    return World(repo, ingest(repo, settings=SETTINGS.format(more) + split), ReadingRunner(**runner))


def merged(world, count):
    change = change_at(world.merge(files=files(count)))
    assert layout(change) == [[path] for path in sorted(files(count))]
    return change


def layout(change):
    return [[file["path"] for file in part.files] for part in Part.objects.filter(split=change.pk)]


def split_of(change):
    return Split.objects.get(pk=change.pk)


def logged_in(name, *permissions):
    user = User.objects.create_user(name)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client = Client()
    client.force_login(user)
    return client
