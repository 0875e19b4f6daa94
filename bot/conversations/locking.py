"""One worker at a time holds a conversation."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from bot.github.errors import GitHubError, Paused
from bot.models import Conversation
from changes.git import GitError
from opcheck.core.errors import BadInput

TURN = timedelta(seconds=5 * settings.OPWATCH_LEASE_SECONDS)
LONGEST_PAUSE_SECONDS = 3600


class TurnLost(Exception):
    """The turn ran out, and another worker has taken over."""


def due() -> QuerySet[Conversation]:
    return Conversation.objects.filter(asked__gt=F("answered")).exclude(not_before__gt=timezone.now())


def take(conversation_id: int) -> Conversation | None:
    holder = uuid4()
    due().filter(pk=conversation_id).update(holder=holder, not_before=timezone.now() + TURN)
    held = Conversation.objects.filter(pk=conversation_id, holder=holder)
    return held.select_related("link__repository", "pull").first()


def renew(conversation: Conversation) -> None:
    """Call it before a write that must not happen twice."""
    if not _held(conversation).update(not_before=timezone.now() + TURN):
        raise TurnLost


@contextmanager
def turn(conversation: Conversation) -> Iterator[None]:
    """Ends the turn. After trouble, or the worker's death, the conversation falls due again later."""
    held = _held(conversation)
    try:
        yield
    except TurnLost:
        pass
    except Paused as pause:
        held.update(holder=None, not_before=pause.until, problem=str(pause))
    except Exception as error:
        seconds = min(5 * 2 ** min(conversation.failures, 12), LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
        retry = timezone.now() + timedelta(seconds=seconds)
        held.update(holder=None, not_before=retry, failures=F("failures") + 1, problem=str(error))
        if not isinstance(error, GitHubError | GitError | BadInput):
            raise
    else:
        held.update(holder=None, not_before=None, failures=0, problem="", answered=conversation.asked)


def _held(conversation: Conversation) -> QuerySet[Conversation]:
    return Conversation.objects.filter(pk=conversation.pk, holder=conversation.holder)
