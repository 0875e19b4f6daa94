from argparse import ArgumentParser, Namespace
from typing import Any

from django.conf import settings

from opwatch.management.base import OpwatchCommand
from opwatch.triage.options import HELP, add_arguments
from opwatch.triage.requests import Request
from opwatch.triage.running import output_of


class Command(OpwatchCommand):
    help = HELP

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        request = Request.of(Namespace(**options), settings.OPWATCH_HOME)
        self.stdout.write(output_of(request, request.scan))
