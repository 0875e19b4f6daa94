"""The admin account that a new installation starts with."""

import secrets

from django.conf import settings
from django.contrib.auth.models import User

USERNAME = "admin"


def generated_password() -> str | None:
    """Creates the account if there is no superuser. None once its password has been changed."""
    kept = settings.OPWATCH_HOME / "admin-password"
    if (
        not User.objects.filter(is_superuser=True).exists()
        and not User.objects.filter(username=USERNAME).exists()
    ):
        password = secrets.token_hex(10)
        kept.touch(mode=0o600)
        kept.write_text(password)
        User.objects.create_superuser(USERNAME, password=password)
        return password
    admin = User.objects.filter(username=USERNAME).first()
    if admin and kept.exists() and admin.check_password(password := kept.read_text()):
        return password
    kept.unlink(missing_ok=True)
    return None
