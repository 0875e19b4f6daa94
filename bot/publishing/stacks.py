"""Bringing the comment up to date when a pull request's stack changes."""

from django.db.models import Q
from django.dispatch import receiver

from bot.conversations.scheduling import poke
from bot.models import Conversation
from dashboard.models import Change
from dashboard.splits.signals import stack_changed


@receiver(stack_changed)
def _edit_its_comment(change: Change, **_: object) -> None:
    concerned = Conversation.objects.filter(Q(pull__current=change) | Q(pull__changes=change))
    for conversation in concerned.select_related("link").distinct():
        poke(conversation.link, conversation.number, refresh=False)
