from argparse import ArgumentParser, Namespace
from typing import Any

from django.apps import apps
from django.conf import settings

from opwatch.management.parsing import PlainCommand
from opwatch.triage.options import HELP, add_arguments
from opwatch.triage.requests import Request
from opwatch.triage.running import home_folder, output_of


class Command(PlainCommand):
    help = HELP

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        request = Request.of(Namespace(**options), settings.OPWATCH_HOME if apps.ready else home_folder())
        self.stdout.write(output_of(request, request.scan))
