from django import template

from bot.models import Conversation
from bot.templatetags.markdown import code
from dashboard.models import PullRequest

__all__ = ["code", "conversation_of"]

register = template.Library()
register.filter(code)


@register.simple_tag
def conversation_of(pull: PullRequest) -> Conversation | None:
    return Conversation.objects.filter(pull=pull).select_related("link").first()
