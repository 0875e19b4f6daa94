"""The parts that reviewers have ticked off.

A tick covers a part's hunks, and not its number or title. So it outlasts edits of the stack, and every
push that leaves those hunks as they were.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.db import transaction
from django.db.models import QuerySet

from dashboard.models import Change
from dashboard.queue.locks import lock_repository
from dashboard.splits.models import Part, Tick


def ticks_on(change: Change) -> QuerySet[Tick]:
    """At any head of its pull request."""
    if change.pull_request_id:
        return Tick.objects.filter(change__pull_request=change.pull_request_id)
    return Tick.objects.filter(change=change)


def ticked_by(change: Change, parts: Sequence[Part]) -> dict[int, list[str]]:
    """The reviewers' names, by the number of each part. `parts` are all of the stack's."""
    ticks = ticks_on(change).order_by("user__username").values_list("user__username", "units")
    read = _read(ticks, {digest for part in parts for digest in part.digests})
    return {part.number: [name for name, own in read.items() if part.digests <= own] for part in parts}


def _read(ticks: Iterable[tuple[str, list[str]]], present: set[str]) -> dict[str, set[str]]:
    """A part that has lost a hunk is not the part that was read."""
    read: dict[str, set[str]] = defaultdict(set)
    for name, units in ticks:
        if present.issuperset(units):
            read[name].update(units)
    return read


@transaction.atomic
def set_tick(change: Change, part: Part, user: AbstractBaseUser | AnonymousUser, *, ticked: bool) -> None:
    lock_repository(change.repository_id)
    assert user.pk is not None
    for tick in ticks_on(change).filter(user=user.pk):
        if not (rest := sorted(set(tick.units) - part.digests)):
            tick.delete()
        elif len(rest) < len(tick.units):
            tick.units = rest
            tick.save(update_fields=["units"])
    if ticked:
        Tick.objects.create(change=change, user_id=user.pk, units=sorted(part.digests))
