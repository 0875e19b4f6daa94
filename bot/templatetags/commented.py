from collections.abc import Sequence

from django import template

from bot.models import Conversation
from dashboard.models import PullRequest

register = template.Library()


@register.simple_tag
def commented_on(pulls: Sequence[PullRequest]) -> set[int]:
    """The ids of those for which the bot has a comment, posted or not."""
    return set(Conversation.objects.filter(pull__in=pulls).exclude(text="").values_list("pull", flat=True))
