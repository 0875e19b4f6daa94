from django import template

from bot.models import PublishedPart
from dashboard.models import Change

register = template.Library()


@register.simple_tag
def published_as(change: Change) -> dict[str, int | None]:
    """The numbers of the pull requests that hold its parts, by each part's key."""
    pull = change.pull_request
    if pull is None or not pull.head_sha:
        return {}
    published = PublishedPart.objects.filter(conversation__pull=pull, place__isnull=False)
    return dict(published.values_list("key", "number"))
