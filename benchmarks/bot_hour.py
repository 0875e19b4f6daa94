"""What a busy hour and an idle one cost of GitHub's rate limit: the tests' stand-in, in simulated time."""

import argparse
import os
import statistics
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import django
import time_machine
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.repos import Repo


def linked_scene(folder: Path) -> Any:
    from django.conf import settings
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    from opwatch.celery import app
    from tests.bot.forge import Forge
    from tests.bot.scene import link_scene
    from tests.bot.stand_in import StandIn

    setup_test_environment()
    call_command("migrate", verbosity=0)
    app.conf.update(task_always_eager=True, task_eager_propagates=True)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(rsa.generate_private_key(65537, 2048).private_bytes(*form))
    github = StandIn(Forge(Repo.create(folder / "project")))
    github.checks_per_route = 1
    return link_scene(github, settings, folder / "key.pem")


def measure(folder: Path, clock: Any, options: argparse.Namespace) -> list[str]:
    from tests.bot.busy_hour import HOUR, POLL, Project

    scene = linked_scene(folder)
    project, seconds = Project(scene, clock, options.checks), 60 * options.minutes
    project.fill(options.open)
    project.plan_pushes(options.pushes, seconds)
    tokens = len(scene.github.tokens)
    print(
        "Busy for {} minutes: {} charged requests, {} of them writes".format(
            options.minutes, *project.run(seconds)
        )
    )
    print(f"{len(project.comment_waits)} verdicts' comments waited at most {max(project.comment_waits)} s")
    began, charged = project.seconds, 0
    while project.unread and project.seconds < began + HOUR:
        charged += project.run(POLL)[0]
    print(f"Reading the last checks: {charged} more, in {(project.seconds - began) // 60} minutes")
    median, longest = statistics.median(project.ci_waits), max(project.ci_waits)
    print(f"The end of a head's other checks showed after a median {median:.0f} s, at most {longest} s")
    print(f"Idle for {options.minutes} minutes: {project.run(seconds)[0]} charged requests")
    print(f"{len(scene.github.tokens) - tokens} tokens expired")
    unfinished = [f"#{number} never caught up" for number in project.unanswered | project.unread]
    return [*scene.github.violations, *unfinished]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"open": 500, "pushes": 60, "checks": 300, "minutes": 60}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.environ.pop("OPWATCH_DATABASE_URL", None)
        os.environ |= {
            "OPWATCH_HOME": name,
            "OPWATCH_LEASE_SECONDS": "86400",  # the scripted runner has no heartbeat
            "DJANGO_SETTINGS_MODULE": "opwatch.settings",
        }
        django.setup()
        with time_machine.travel(datetime.now(UTC), tick=False) as clock:
            faults = measure(Path(name), clock, options)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
