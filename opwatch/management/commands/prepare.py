import os
import re
from typing import Any

from django.conf import settings
from django.db import transaction

from dashboard.models import Runner
from dashboard.models.tokens import digest_of
from opcheck.core.errors import BadInput
from opwatch import first_admin
from opwatch.embedded import create_brokers
from opwatch.management.base import OpwatchCommand, migrate

VARIABLE = "OPWATCH_BUNDLED_RUNNERS"
_ENTRY = re.compile(r"([\w.-]{1,100})=([!-~]{32,200})")


class Command(OpwatchCommand):
    help = f"Migrate, create the first admin, and add the runners in {VARIABLE} (NAME=TOKEN …)."

    def handle(self, *args: Any, **options: Any) -> None:
        tokens = _bundled_runners()
        migrate()
        create_brokers()
        if first_admin.generated_password():
            kept = settings.OPWATCH_HOME / "admin-password"
            self.stdout.write(f"The password of the user {first_admin.USERNAME} is in {kept}")
        with transaction.atomic():
            for name, token in tokens.items():
                # One that exists is left alone, or each start would undo a revocation.
                if Runner.objects.get_or_create(name=name, defaults={"token_digest": digest_of(token)})[1]:
                    self.stdout.write(f"Added the runner {name}")


def _bundled_runners() -> dict[str, str]:
    tokens: dict[str, str] = {}
    for entry in map(_ENTRY.fullmatch, os.environ.get(VARIABLE, "").split()):
        if entry is None or entry[2] in tokens.values():
            raise BadInput(
                f"{VARIABLE}: each runner is NAME=TOKEN, with a token of its own of 32 characters or more"
            )
        tokens[entry[1]] = entry[2]
    return tokens
