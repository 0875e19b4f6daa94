import re

from django import template
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from bot.models import Conversation
from dashboard.models import PullRequest

register = template.Library()


@register.filter
def code(text: object, most: int = 200) -> SafeString:
    """The only way for others' words into a comment. GitHub acts on nothing inside a code span."""
    printable = "".join(char if char.isprintable() else " " for char in str(text)[: 10 * most])
    line = Truncator(" ".join(printable.split())).chars(most)[: 2 * most] or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " * ("`" in line)
    return mark_safe(f"{fence}{padding}{line}{padding}{fence}")


@register.simple_tag
def conversation_of(pull: PullRequest) -> Conversation | None:
    return Conversation.objects.filter(pull=pull).select_related("link").first()
