"""A day of Paddle's traffic on too few runners. The clock and the builds are simulated; the server is not."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from dashboard import tasks
from dashboard.models import Attempt, Change, Check
from tests.dashboard.world import SUM, ScriptedRunner

pytestmark = pytest.mark.long

TICK = timedelta(minutes=30)
DAY, BUILD = timedelta(days=1) // TICK, timedelta(hours=2) // TICK
MERGES, PUSHES, PULLS, RUNNERS = 20, 100, 30, 4


@dataclass
class Builder:
    """Takes two hours over a commit that it has not built before."""

    runner: ScriptedRunner
    job: object = None
    done_at: int = 0
    built: set = field(default_factory=set)

    def tick(self, now):
        if self.job and not Attempt.objects.filter(lease=self.job.lease, state="running").exists():
            self.job = None  # a newer push has cancelled it
        if self.job and now >= self.done_at:
            self.built.add(self.job.revision.commit)
            self.runner.finish(self.job)
            self.job = None
        if self.job is None and (job := self.runner.claim()):
            self.job, self.done_at = job, now + (1 if job.revision.commit in self.built else BUILD)


def test_four_runners_keep_up_with_a_day_of_two_hour_builds(world, settings):
    settings.OPWATCH_LEASE_SECONDS = 86400
    chance, script = random.Random(1), world.runner.script
    others = [ScriptedRunner(f"runner-{number}", script=script) for number in range(1, RUNNERS)]
    builders = [Builder(runner) for runner in (world.runner, *others)]
    events = sorted((chance.randrange(DAY), kind) for kind in ["merge"] * MERGES + ["push"] * PUSHES)
    trunk, bases, heads, planted, batched = [world.repo.head], {}, {}, 7, set()

    with time_machine.travel(datetime(2031, 3, 3, tzinfo=UTC)) as clock:
        for now in range(2 * DAY):
            for builder in builders:
                builder.runner.hello()
            for kind in (kind for when, kind in events if when == now):
                if kind == "merge":
                    trunk.append(world.merge({SUM: "wrong"} if len(trunk) >= planted else {}))
                else:
                    number = 1000 + chance.randrange(PULLS)
                    base = bases.setdefault(number, trunk[(len(trunk) - 1) // 5 * 5])
                    heads[number] = world.propose(number, base, script.get(base))
            tasks.sweep()
            batched.update(Check.objects.exclude(batch=[]).values_list("change__head__sha", flat=True))
            for builder in builders:
                builder.tick(now)
            if now >= DAY and not Attempt.objects.active().exists():
                break
            clock.shift(TICK)

    assert trunk[planted] in batched
    expected = ["regression" if sha == trunk[planted] else "unchanged" for sha in trunk[1:]]
    assert world.verdicts(*trunk[1:]) == expected
    current = Change.objects.filter(pk__in=[head.pk for head in heads.values()])
    assert {change.verdict for change in current} == {"unchanged"}
    built = set(trunk[1:]).intersection(set().union(*(builder.built for builder in builders)))
    assert len(built) <= MERGES * 0.6
    print(f"{len(heads)} current heads and {MERGES} merges, {len(built)} of them built, in {now * TICK}")
