"""One token for each installation, shared by all threads and processes for as long as it lasts.

GitHub's ETags hold only for the token that got them, so each further token pays for every reply again.
"""

import base64
import fcntl
import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field

from bot.github import credentials

_MARGIN = timedelta(minutes=2)


class Token(BaseModel, frozen=True):
    token: str = Field(repr=False, pattern=r"^[!-~]+$")
    expires_at: AwareDatetime


def shared(installation: int, mint: Callable[[], Token], refused: str = "") -> str:
    """`refused` is a token that GitHub has just turned down. Whoever says so first replaces it."""
    from cryptography.fernet import Fernet, InvalidToken

    app = credentials.app()
    # Only who holds the key can read the file, and another App or host finds no token in it.
    owner = hashlib.sha256(f"{settings.OPWATCH_GITHUB_API_URL} {app.id} {app.key}".encode())
    seal = Fernet(base64.urlsafe_b64encode(owner.digest()))
    with (credentials.folder() / f"token-{installation}").open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        with suppress(InvalidToken):
            kept = Token.model_validate_json(seal.decrypt(file.read()))
            if kept.token != refused and timezone.now() < kept.expires_at - _MARGIN:
                return kept.token
        fresh = mint()
        file.truncate(0)
        file.write(seal.encrypt(fresh.model_dump_json().encode()))
        return fresh.token
