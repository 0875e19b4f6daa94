from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone

from dashboard.access.models import ApiToken


def bearer_of(request: HttpRequest) -> User | None:
    """The active user whose personal token the request carries. The token is left as `request.token`."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    token = ApiToken.with_token(secret.strip()) if scheme.lower() == "bearer" else None
    if token is None or not token.user.is_active:
        return None
    if token.used_on != (today := timezone.localdate()):  # by the day, so that reading seldom writes
        ApiToken.objects.filter(pk=token.pk).update(used_on=today)
    request.token = token  # type: ignore[attr-defined]
    return token.user
