"""Lending git the token that reads a private repository."""

from django.conf import settings

from bot.connecting import names
from bot.github import accounts, transport
from bot.github.errors import GitHubError
from bot.models import Link
from changes.git import GitError
from dashboard.models import Repository


def token_for(url: str) -> str:
    """Empty for any URL that is not a repository on our GitHub."""
    name = names.full_name(url)
    if not name or names.clone_url(name) not in (url, f"{url}.git"):
        return ""
    if not (transport.is_app() or settings.OPWATCH_GITHUB_TOKEN):
        return ""
    try:
        token = transport.token(_installation(url, name) if transport.is_app() else None)
    except GitHubError as error:
        cause = "the App is not installed on it" if error.status == 404 else error
        raise GitError(f"it is private or does not exist, and {cause}") from None
    Repository.objects.filter(source=url).keep_private()
    return token


def _installation(url: str, name: str) -> int:
    linked = Link.objects.filter(repository__source=url, full_name__iexact=name)
    return linked.values_list("installation_id", flat=True).first() or accounts.installation_on(name)
