import random
from contextlib import contextmanager, suppress

import pytest
from django.db import connection

from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


class Killed(BaseException):
    """No handler of ours runs, and open transactions are lost: as when the process dies."""


def test_each_pull_request_ends_with_one_right_comment_whatever_goes_wrong(scene, pytestconfig):
    count = pytestconfig.getoption("pulls")
    chance, faults, kills = random.Random(7), random.Random(8), []

    def fault(verb, path):
        roll = faults.random()
        if roll < 0.005:
            return faults.choice([403, 429]), {"Retry-After": 60}, False
        return (502, {}, faults.random() < 0.7) if roll < (0.02 if verb == "GET" else 0.2) else None

    def die_sometimes(execute, *arguments):
        result = execute(*arguments)
        if arguments[0].startswith(("SELECT", "INSERT", "UPDATE")) and chance.random() < 0.002:
            kills.append(arguments[0])
            raise Killed
        return result

    @contextmanager
    def mortal_worker():
        with suppress(Killed), connection.execute_wrapper(die_sometimes):
            yield

    def churn():
        events = [event for event in scene.forge.events for _ in range(chance.choice([0, 1, 1, 2]))]
        scene.forge.events.clear()
        chance.shuffle(events)
        for event in events:
            with mortal_worker():
                scene.send(*event)
        scene.runner.work()
        with mortal_worker():
            scene.let_time_pass()

    def script():
        return {SUM: "wrong"} if chance.random() < 0.2 else {}

    scene.github.fault, scene.github.checks_per_route, pulls = fault, 2, []
    for _ in range(count // 10):
        pulls += [scene.open(script()) for _ in range(10)]
        scene.push(chance.choice(pulls), script())
        churn()
    scene.github.fault = lambda *_: None
    for _ in range(50):
        scene.let_time_pass()
        scene.runner.work()
        if all(each.asked == each.answered for each in scene.link.conversations.all()):
            break

    def state(pull):
        return scene.link.conversations.filter(number=pull.number).values().first()

    assert len(kills) > count / 10
    for pull in pulls:
        broken = bool(scene.runner.script[pull.head])
        assert scene.headline(pull) == ("Regression" if broken else "No regression"), state(pull)
        assert pull.head[:12] in scene.comment(pull)
        assert scene.conclusions(pull.head)[-1] == ("failure" if broken else "success")
