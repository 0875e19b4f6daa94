"""Who is asking. Only reading accepts the session's cookie, so nothing that writes needs a CSRF token."""

from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from dashboard.access.tokens import bearer_of


class PersonalToken(HttpBearer):
    openapi_description = "Made on the page /account/. It carries its user's permissions."

    def __init__(self, permission: str = "") -> None:
        super().__init__()
        self.permission = permission

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        if (user := bearer_of(request)) is None:
            # Else a script whose token was revoked would go on, and miss the private repositories.
            raise HttpError(401, "This is no personal token, or it was revoked.")
        if self.permission and not user.has_perm(self.permission):
            raise HttpError(403, f"{user} lacks the permission {self.permission}.")
        request.user = user
        return True


def _session_or_nobody(request: HttpRequest) -> bool:
    return True


READER = (PersonalToken(), _session_or_nobody)
