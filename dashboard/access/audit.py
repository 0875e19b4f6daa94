"""The log of who did what. It is the admin's own, so an edit and a rerun stand in one list."""

from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model
from django.http import HttpRequest


def record(request: HttpRequest, subject: Model, what: str) -> None:
    """`what` is a phrase without its full stop, such as "Rerun"."""
    assert request.user.pk is not None
    log(request.user.pk, subject, described(request, subject, what))


def described(request: HttpRequest, subject: Model, what: str) -> str:
    repository = getattr(subject, "repository", None)  # "#12" alone could be of any
    return f"{what}, {_channel(request)}." + (f" Repository: {repository}." if repository else "")


def log(user_id: int, subject: Model, message: str) -> None:
    LogEntry.objects.log_actions(user_id, [subject], CHANGE, message)


def _channel(request: HttpRequest) -> str:
    if token := getattr(request, "token", None):
        return f"through the API with the token “{token}”"
    in_admin = request.resolver_match and request.resolver_match.namespace == "admin"
    return "in the admin" if in_admin else "on a page"
