"""A large project's hour on the stand-in, in simulated time. The worker's own time does not count."""

import json
import random
import zlib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from django.utils import timezone

from bot import tasks
from bot.models import Conversation, Delivery
from dashboard.models import PullRequest
from dashboard.triage.models import Standing
from tests.dashboard.world import SUM

TICK, POLL, RESULTS, HOUR = 5, 60, 300, 3600
"""Seconds between sweeps, between polls, and between the runner's rounds of results."""
LIMIT = 5000
KINDS = ("unreviewed", "approved", "blocked", "failing", "stuck")


@dataclass
class Project:
    scene: object
    clock: object
    checks: int
    seconds: int = 0
    plan: dict = field(default_factory=lambda: defaultdict(list))
    chance: random.Random = field(default_factory=lambda: random.Random(1))
    unanswered: dict = field(default_factory=dict)
    """By number, when the results came of a push whose comment does not have them yet."""
    unread: dict = field(default_factory=dict)
    """Likewise, when its last check of other CI ended."""
    comment_waits: list = field(default_factory=list)
    ci_waits: list = field(default_factory=list)

    def fill(self, count):
        """The bot reads one pull request of each kind, and the others are copies of what it stored."""
        scene, forge = self.scene, self.scene.forge
        self._start_ci(forge.repo.head, "success")
        for kind in KINDS:
            pull = scene.open(mergeable_state="blocked" if kind == "blocked" else "clean")
            last = self._start_ci(pull.head, "success")[-1]
            forge.move_check(last, {"failing": "failure", "stuck": None}.get(kind, "success"))
            if kind != "unreviewed":
                forge.review(pull, "APPROVED")
        forge.events[:] = [each for each in forge.events if each[1] != "check_run"]
        scene.settle()
        scene.let_time_pass()
        for number in range(len(KINDS) + 1, count + 1):
            self._copy(forge.pulls[1 + number % len(KINDS)], number)
        self.clock.shift(2 * HOUR + 600)
        tasks.poll_all()
        self.clock.shift(HOUR // 2)  # so that the token expires in the middle of each hour

    def plan_pushes(self, count, seconds):
        """They come in the first half of `seconds`, so that all their checks end within it."""
        pulls = self.chance.sample(list(self.scene.forge.pulls.values()), count)
        for index, pull in enumerate(pulls):
            self._at(index * seconds // 2 // count, partial(self._push, pull, index, seconds // 2))

    def run(self, seconds):
        """Returns how many requests were charged, and how many of them were writes."""
        github = self.scene.github
        github.remaining, writes = LIMIT, len(github.writes)
        for _ in range(seconds // TICK):
            self._tick()
        return LIMIT - github.remaining, len(github.writes) - writes

    def _tick(self):
        scene = self.scene
        for action in self.plan.pop(self.seconds // TICK, []):
            action()
        self._deliver()
        if self.seconds % RESULTS == 0:
            pending = PullRequest.objects.filter(current__verdict="pending").values_list("number", flat=True)
            self.unanswered |= dict.fromkeys(pending, self.seconds)
            scene.runner.work()
        tasks.sweep()
        if self.seconds % POLL == 0:
            tasks.poll_all()
        for number in list(self.unanswered):
            pull = scene.forge.pulls[number]
            if pull.head[:12] in scene.comment(pull) and scene.headline(pull) != "Running":
                self.comment_waits.append(self.seconds - self.unanswered.pop(number))
        if self.unread and self.seconds % POLL == 0:
            for standing in Standing.objects.filter(pull__number__in=self.unread).select_related("pull"):
                if sum(each.mark != "running" for each in standing.other_checks) == self.checks:
                    self.ci_waits.append(self.seconds - self.unread.pop(standing.pull.number))
        self.seconds += TICK
        self.clock.shift(TICK)

    def _deliver(self):
        """Stored as the webhook's view stores them, which takes a fraction of the time."""
        events = self.scene.forge.events
        rows = [
            Delivery(
                guid=guid,
                event=event,
                form_encoded=False,
                packed_body=zlib.compress(json.dumps(said).encode()),
            )
            for guid, event, said in events
        ]
        events.clear()
        if Delivery.objects.bulk_create(rows):
            tasks.handle_delivery(rows[0].pk)

    def _push(self, pull, index, ci_seconds):
        """One in ten regresses, and one in three fails a job."""
        self.scene.push(pull, {SUM: "wrong"} if index % 10 == 0 else {})
        pull.computing = 1
        self._at(TICK, partial(self._run_ci, pull, ci_seconds - 2 * TICK, fails=index % 3 == 0))

    def _run_ci(self, pull, seconds, fails):
        for index, run in enumerate(self._start_ci(pull.head, None)):
            conclusion = "failure" if fails and index == 0 else "success"
            self._at(
                self.chance.randint(TICK, seconds), partial(self.scene.forge.move_check, run, conclusion)
            )
        self._at(seconds, lambda: self.unread.update({pull.number: self.seconds}))

    def _start_ci(self, sha, conclusion):
        forge = self.scene.forge
        suite = forge.start_workflow(sha)
        return [forge.run_check(sha, f"job {n}", conclusion, check_suite=suite) for n in range(self.checks)]

    def _at(self, later, action):
        self.plan[(self.seconds + later) // TICK].append(action)

    def _copy(self, model, number):
        forge = self.scene.forge
        updated_at = timezone.now().replace(microsecond=0) - timedelta(minutes=number)
        forge.pulls[number] = replace(model, number=number, updated_at=updated_at)
        forge.reviews += [(number, review) for on, review in forge.reviews if on == model.number]
        conversation = Conversation.objects.select_related("pull__standing").get(number=model.number)
        comment = forge.comments[conversation.comment_id] | {"id": next(forge.ids), "pull": number}
        forge.comments[comment["id"]] = comment
        standing, reviews = conversation.pull.standing, list(conversation.pull.reviews.all())
        pull = _copy_row(conversation.pull, number=number, updated_at=updated_at)
        for row in (standing, *reviews):
            _copy_row(row, pull_id=pull.pk)
        _copy_row(conversation, number=number, pull_id=pull.pk, comment_id=comment["id"])


def _copy_row(row, **changed):
    values = {each.attname: getattr(row, each.attname) for each in row._meta.fields if not each.primary_key}
    return type(row).objects.create(**values | changed)
