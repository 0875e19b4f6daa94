"""Generated open pull requests and follow-ups, written straight to the database."""

import random
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from changes.reviews.waiting import Reason
from dashboard.models import PullRequest
from dashboard.triage.models import Facet, FollowUp, Standing

AREAS = ("phi", "distributed", "pir", "cinn", "inference", "nn")


def fill_inbox(repository, count):
    dice, now, change = random.Random(count), timezone.now(), repository.changes.first()
    known = repository.pull_requests
    first = max(1000 + known.count(), 1 + known.aggregate(last=Max("number", default=0))["last"])
    pulls = PullRequest.objects.bulk_create(
        PullRequest(
            repository=repository,
            number=first + index,
            title=f"Generated proposal {index}",
            body="Words. " * 300,
            state="open" if index < count else "merged",
            author=f"author-{index % 97}",
            current=change,
        )
        for index in range(count + count // 4)
    )
    standings, facets = [], []
    for pull in pulls[:count]:
        reason, area = dice.choice(list(Reason)), dice.choice(AREAS)
        since = now - timedelta(days=dice.expovariate(1 / 40))
        standing = Standing(pull=pull, reason=reason, waits_for=reason.party, rank=1 + reason.rank)
        standing.since = standing.active_at = standing.opened_at = since
        standing.findings, standing.labels = dice.choice([0, 0, 0, 2]), ["size/M", f"area/{area}", "cuda"]
        standing.checks = [{"name": f"check {number}", "mark": "passed"} for number in range(25)]
        standings.append(standing)
        facets += [
            Facet(standing=standing, kind="reviewer", value=f"reviewer-{n}")
            for n in dice.sample(range(300), 5)
        ]
        facets += [Facet(standing=standing, kind="area", value=area)]
    Standing.objects.bulk_create(standings)
    Facet.objects.bulk_create(facets)
    lines = {"sha": change.head.sha, "path": "project/unzip.py", "first_line": 4, "last_line": 6}
    FollowUp.objects.bulk_create(
        FollowUp(
            pull=pull, anchor="r1", author=pull.author, text="Will fix in the next PR", made_at=now, **lines
        )
        for pull in pulls[count:]
    )
