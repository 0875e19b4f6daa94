"""Saying that a pull request needs looking at."""

from django.db import transaction
from django.db.models import F
from django.dispatch import Signal

from bot.models import Conversation, Link

poked = Signal()
"""`conversation_id`, after the transaction has committed."""


def poke(
    link: Link, number: int, *, refresh: bool, at_once: bool = True, checks: bool = False
) -> Conversation:
    """With `refresh`, something changed on GitHub; with `checks`, in its CI alone.

    Unless `at_once`, it is left to the sweep.
    """
    conversation, _ = Conversation.objects.get_or_create(link=link, number=number)
    asks = ["asked"]
    if refresh or conversation.pull_id is None:
        asks.append("refresh_asked")
    if checks:
        asks.append("checks_asked")
    Conversation.objects.filter(pk=conversation.pk).update(**dict.fromkeys(asks, F("asked") + 1))
    if at_once:
        transaction.on_commit(lambda: poked.send(Conversation, conversation_id=conversation.pk), robust=True)
    return conversation
