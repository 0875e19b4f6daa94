import sys
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from opwatch.diagnoses import diagnose
from opwatch.management.base import OpwatchCommand


class Command(OpwatchCommand):
    help = "Check the installation, and say how to mend it. Exits 1 on a fault."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print the findings as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        found = list(diagnose())
        if options["json"]:
            self.write_json({"checks": [asdict(each) for each in found]})
        else:
            for each in found:
                self.stdout.write(f"{each.state:<6}{each.subject:<13}{each.finding}")
                if each.remedy:
                    self.stdout.write(f"{'':<19}{each.remedy}")
        if any(each.state == "fault" for each in found):
            sys.exit(1)
