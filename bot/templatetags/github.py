from django import template
from django.utils.safestring import SafeString

from bot.models import Conversation, Link
from bot.templatetags.markdown import code
from dashboard.models import PullRequest

__all__ = ["code", "conversation_of"]

register = template.Library()
register.filter(code)


@register.simple_tag
def conversation_of(pull: PullRequest) -> Conversation | None:
    return Conversation.objects.filter(pull=pull).select_related("link").first()


@register.simple_tag
def unposted_comment(pull: PullRequest) -> str:
    """What the bot would say now, for a repository that has no link to GitHub and so no conversations."""
    from bot.publishing.comment import compose  # these load NumPy, and Django imports every tag as it starts
    from bot.publishing.summary import summarise_stored

    if pull.current is None or pull.state != PullRequest.State.OPEN:
        return ""
    conversation = Conversation(link=Link(repository=pull.repository), number=pull.number)
    return compose(conversation, summarise_stored(pull, pull.current))


@register.filter
def comment_as_html(comment: str) -> SafeString:
    from bot.publishing.comment_html import as_html

    return as_html(comment)
