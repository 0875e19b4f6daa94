"""A runner whose full tier has cases that the quick one lacks, and reading the pages as text."""

import html
from datetime import timedelta

from django.utils import timezone
from django.utils.html import strip_tags

from dashboard import tasks
from tests.dashboard.world import CASES, done, report_of

ROOT, API = "/r/project", "/api/v1/repositories/project"
DEEP, DEEPER = "sum/forward/float32/width-129", "mean/forward/float32/width-257"


def suite(statuses=None):
    def outcome(job):
        asked = job.selection
        ids = asked.ids or [*CASES, *[DEEP, DEEPER] * (asked.tier == "full")]
        return done(report_of(statuses or {}, [id for id in ids if asked.keyword in id], asked.repeats))

    return outcome


def begin(world, statuses=None):
    world.runner.script[world.repo.head] = suite(statuses)


def land(world, *scripts):
    """Changes that one fetch finds. Each script is statuses, or as the runner takes it."""
    shas = world.merge_all([suite(each) if isinstance(each, dict) else each for each in scripts])
    world.runner.work()
    return shas


def tag(world, **shas):
    for name, sha in shas.items():
        world.repo.git("tag", name, sha)


def night(world, time_machine):
    time_machine.move_to(timezone.now() + timedelta(days=1))
    world.runner.hello()
    tasks.nightly()
    for _ in range(2):
        world.runner.work()
        tasks.sweep()


def words(client, url, **query):
    reply = client.get(url, query)
    assert reply.status_code == 200
    return " ".join(html.unescape(strip_tags(reply.text)).split())
