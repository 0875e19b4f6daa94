"""Leaving dry run, and commenting on the pull requests that were open before."""

from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.models import Conversation, Link, Silence, Write
from dashboard.models import PullRequest

PULLS_AN_HOUR = 125
"""With a comment and a check run each, that leaves half of GitHub's 500 writes an hour to new verdicts."""
_WRITES_A_PULL = 2
_PULLS_AT_ONCE = 10


def note_switch(link: Link) -> None:
    """The reasons that pages give for an unposted comment follow `live` at once."""
    if link.live:
        link.conversations.filter(silence=Silence.DRY_RUN).update(silence="")
    else:
        link.update(catch_up_from=None)
        link.conversations.filter(silence="").exclude(text=F("posted")).update(silence=Silence.DRY_RUN)


def open_pulls(link: Link) -> QuerySet[Conversation]:
    return link.conversations.filter(pull__state=PullRequest.State.OPEN).order_by("-number")


def unposted(link: Link) -> QuerySet[Conversation]:
    return open_pulls(link).filter(silence__in=["", Silence.DRY_RUN]).exclude(text=F("posted"))


def start_catching_up(link: Link) -> None:
    link.update(catch_up_from=open_pulls(link).values_list("number", flat=True).first())


def catch_up(link: Link) -> None:
    """A few more, newest first."""
    if not link.live or link.catch_up_from is None:
        return
    written = Write.objects.filter(at__gt=timezone.now() - timedelta(hours=1)).count()
    room = max(0, min(_PULLS_AT_ONCE, PULLS_AN_HOUR - written // _WRITES_A_PULL))
    left = open_pulls(link).filter(number__lte=link.catch_up_from).values_list("number", flat=True)
    numbers = list(left[: room + 1])
    for number in numbers[:room]:
        poke(link, number, refresh=True)  # which also runs one that was read before there were settings
    link.update(catch_up_from=next(iter(numbers[room:]), None))
