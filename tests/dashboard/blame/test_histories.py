"""Random histories, against a simple model of what is truly broken at each commit."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from dashboard import tasks
from dashboard.models import CaseMove
from opcheck.core.report import CaseResult, Report, Status
from tests.dashboard.blame.seen import press
from tests.dashboard.world import ScriptedRunner, change_at, done

QUICK = ("sum/forward/float32/basic", "mean/forward/float32/basic")
FULL = (*QUICK, "exp/forward/float64/huge")
STEADY, FLAKY, SLOW = (f"{op}/forward/float32/basic" for op in ("abs", "max", "min"))
VARIANTS = {"eager": "cpu", "compiled": "compiled"}
SETTINGS = """target = "sample"
fuzz_seconds = 0
most_touched_ops = 0
[variants.compiled]
backend = "cpu"
mode = "compiled"
"""


@dataclass(frozen=True)
class Truth:
    broken: frozenset = frozenset()
    """Pairs of a variant and a case."""
    imports: bool = True


def step(chance, truths):
    """Break or mend a case or the import, revert, or edit only the README."""
    now = truths[-1]
    flipped = replace(now, broken=now.broken ^ {(chance.choice([*VARIANTS.values()]), chance.choice(FULL))})
    steps = [flipped, replace(now, imports=not now.imports), truths[-2:][0], now]
    return chance.choices(steps, [5, 1 if now.imports else 8, 2, 2])[0]


class Play:
    def __init__(self, world, seed, clock, admin):
        self.world, self.chance, self.clock, self.admin = world, random.Random(seed), clock, admin
        self.truths, self.muted = {world.repo.head: Truth()}, set()
        world.configure(SETTINGS)
        self.slow = ScriptedRunner("slow")
        self.runners = [world.runner, self.slow]
        self.wait()

    def outcome(self, runner, job):
        if self.chance.random() < 0.05:
            return done(Report(import_error="OSError: [Errno 28] No space left on device"))
        truth, wanted = self.truths[job.revision.commit], job.selection
        if not truth.imports:
            return done(Report(import_error="SyntaxError"))

        def status(id):
            if id == SLOW and runner is self.slow and job.recipe.case_timeout < 120:
                return Status.TIMEOUT
            flukes = id == FLAKY and self.chance.random() < 0.15
            return Status.WRONG if flukes or (VARIANTS[job.recipe.mode], id) in truth.broken else Status.PASS

        cases = []
        for id in wanted.ids or (*(FULL if wanted.tier == "full" else QUICK), STEADY, FLAKY, SLOW):
            seen = tuple(status(id) for _ in range(wanted.repeats))
            cases.append(CaseResult(id, max(seen, key=lambda each: each.severity), outcomes=seen))
        return done(Report(tuple(cases)))

    def work(self):
        while jobs := [(each, job) for each in self.runners if (job := each.claim())]:
            for runner, job in self.chance.sample(jobs, len(jobs)):
                runner.post(f"leases/{job.lease}/report", self.outcome(runner, job))

    def wait(self, **how_long):
        self.clock.shift(timedelta(**how_long))
        for runner in self.runners:
            runner.hello()
        tasks.sweep()

    def merge(self, count):
        for sha in self.world.merge_all([{}] * count):
            self.truths[sha] = step(self.chance, list(self.truths.values()))

    def single(self):
        self.merge(1)

    def batch(self):
        self.merge(3)
        self.wait(minutes=31)

    def night(self):
        self.wait(days=1)
        tasks.nightly()

    def mute(self):
        self.muted.add(case := self.chance.choice(FULL))
        self.admin.post("/r/project/mutes/new/", {"pattern": case, "reason": "Known", "days": 300})

    def rerun(self):
        press(
            self.admin,
            self.chance.choice(list(self.truths)[1:]),
            self.chance.choice(["rerun", "rerun-failed"]),
        )

    def settle(self):
        for _ in range(2):
            self.work()
            self.wait(seconds=1)
        self.work()

    def get(self, route, **query):
        reply = self.admin.get(f"/api/v1/repositories/project/{route}", query)
        assert reply.status_code == 200
        return reply.json()


def check_verdicts(play):
    before, last_import = Truth(), Truth()
    for sha, truth in list(play.truths.items())[1:]:
        change = change_at(sha)
        new = truth.broken - last_import.broken if truth.imports else set()
        blaming = CaseMove.objects.filter(found_by__change=change, move="regressed")
        blamed = set(blaming.values_list("found_by__variant", "case_id"))
        assert blamed <= new
        assert change.verdict != "pending"
        assert change.verdict != "regression" or blamed or (before.imports and not truth.imports)
        for check in change.checks.filter(tier="quick", keyword="", scope="", inferred_from=0):
            owed = {(check.variant, case) for case in QUICK if case not in play.muted} & new
            assert owed <= blamed
            assert truth.imports or check.verdict in ("regression", "inconclusive")
        before, last_import = truth, truth if truth.imports else last_import


def check_pages(play):
    *_, (tip, truth) = play.truths.items()
    health, ops = play.get("overview")["health"], play.get("ops")
    at_tip = {
        (variant, case["id"])
        for incident in health["incidents"]
        for case in incident["cases"]
        for variant in case["variants"]
        if not case["last_run"]
    }
    assert at_tip <= truth.broken
    evident = {(variant, case) for variant, case in truth.broken if case in QUICK}
    if not truth.imports or any(case not in play.muted for _, case in evident):
        assert health["state"] != "healthy"
    for op in ops["ops"] if truth.imports else ():
        for variant, cell in zip(ops["variants"], op["cells"], strict=True):
            own = {(variant, case) for case in FULL if case.startswith(f"{op['name']}/")}
            if own and not op["outdated"]:
                assert own & truth.broken or cell["state"] != "failing"
                assert not own & evident or cell["state"] != "pass"

    base = play.chance.choice(list(play.truths))
    difference = play.get("compare", base=base, head=tip)
    exact = {each["variant"] for each in difference["sides"] if not each["inferred"]}
    assert difference["sides"] or difference["obstacles"]
    listed = {(each["variant"], each["id"]) for each in difference["cases"] if each["move"] == "regressed"}
    worse = truth.broken - play.truths[base].broken
    assert {each for each in listed if each[0] in exact} <= worse
    assert {each for each in worse & evident if each[0] in exact} <= listed


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(3))
def test_nobody_innocent_is_blamed_and_the_pages_agree_with_the_truth(world, admin_user, client, seed):
    with time_machine.travel(datetime(2031, 3, 3, 9, tzinfo=UTC)) as clock:
        client.force_login(admin_user)
        play = Play(world, seed, clock, client)
        events = [play.single, play.batch, play.night, play.mute, play.rerun]
        for event in (play.single, *play.chance.sample(events, len(events))):
            event()
            play.settle()
            check_verdicts(play)
            check_pages(play)
