"""Having an old change split for a request."""

from django.http import HttpRequest

from dashboard.models import Change
from dashboard.on_demand.asking import NotReady, have_done
from dashboard.splits.asking import ask, is_due, limits_of, pending_under, stored_splits
from dashboard.splits.models import Split
from dashboard.splits.tasks import split_changes


def split_for(request: HttpRequest | None, change: Change) -> Split:
    """As it stands. One that waits in line is pending, and is not stored."""
    limits, stored = limits_of(change.repository), stored_splits().filter(pk=change.pk)
    split = stored.first()
    if split is None or is_due(split, limits):
        try:
            have_done(request, split_change, change.pk, wait=False)
            split = stored.get()
        except NotReady as waiting:
            split = Split(change=change, edited_by="", **pending_under(limits))
            split.waiting = str(waiting)
    split.change = change
    return split


def split_change(change_id: int) -> None:
    change = Change.objects.get(pk=change_id)
    ask(change, limits_of(change.repository))
    split_changes([change_id])
