import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.urls import reverse

from dashboard.models import Repository
from opcheck.core.errors import BadInput
from opwatch import first_admin
from opwatch.embedded import embedded
from opwatch.management.base import OpwatchCommand, migrate
from opwatch.sample import add_sample
from opwatch.watching import Watched
from runner.cli import interpreter_path
from runner.devices import gpu_backends
from runner.environment import fingerprint


class Command(OpwatchCommand):
    help = "Run the dashboard, its worker and a runner for each backend of this host, on loopback."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 for any free one (default: 8000)")
        parser.add_argument("--python", metavar="PATH", help="the interpreter in which frameworks run")
        parser.add_argument("--no-runners", action="store_true", help="leave the runs to attached hosts")
        start = parser.add_mutually_exclusive_group()
        start.add_argument(
            "--sample", action="store_true", help="on a first start, add the sample and run it"
        )
        start.add_argument("--watch", metavar="SOURCE", help="ingest a repository, and run its newest change")
        parser.add_argument(
            "--config", type=Path, metavar="FILE", help="with --watch, its settings, which are then stored"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["config"] and not options["watch"]:
            raise BadInput("--config needs --watch, to say whose settings they are")
        python = options["python"] and interpreter_path(options["python"])
        if python:
            fingerprint(python)
        migrate()
        password = first_admin.generated_password()
        with suppress(KeyboardInterrupt), embedded(needs_runners=False) as stack:
            stack.start_server(options["port"])
            watched = Watched(options["watch"], options["config"]) if options["watch"] else None
            repository = watched.repository if watched else None
            if options["sample"]:
                repository = add_sample()
            runners = [] if options["no_runners"] else stack.start_runners(["cpu", *gpu_backends()], python)
            if watched:
                watched.check_newest(runners)

            self.stdout.write(f"Opwatch is at {stack.url}{_first_page(repository)}")
            login = f"user {first_admin.USERNAME}, password {password}" if password else "your own login"
            self.stdout.write(f"The admin is at {stack.url}/admin/ ({login})")
            self.stdout.write(f"State is kept in {settings.OPWATCH_HOME}. Ctrl-C stops it.")
            self.stdout.flush()
            with suppress(KeyboardInterrupt):
                while True:
                    stack.keep_running()
                    for warning in watched.warnings(stack.url) if watched else ():
                        self.stdout.write(warning)
                        self.stdout.flush()
                    time.sleep(1)
            stack.wind_down()  # a second Ctrl-C does not wait for it


def _first_page(repository: Repository | None) -> str:
    """The overview of the one that was asked for, or of the only one."""
    names = [repository.name] if repository else Repository.objects.values_list("name", flat=True)[:2]
    return reverse("overview", args=[*names]) if len(names) == 1 else reverse("repositories")
