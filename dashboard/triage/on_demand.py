"""Having a change read for a request."""

from django.http import HttpRequest

from dashboard.models import Change
from dashboard.on_demand.asking import have_done
from dashboard.triage.bases import basis_of
from dashboard.triage.models import Reading


def have_read(request: HttpRequest, change: Change) -> None:
    """Raises NotReady or GitError."""
    stored = Reading.objects.filter(pk=change.pk).only("found_with", "routed_with").first()
    if not (stored and basis_of(change).holds_for(stored)):
        have_done(request, read_change, change.pk, change.borrowed_by)


def read_change(change_id: int, borrowed_by: int | None) -> None:
    from dashboard.triage.reading import reading_of  # the rules' parsers are slow to import

    change = Change.objects.get(pk=change_id)
    pull = change.current_of.filter(number=borrowed_by).first() if borrowed_by else None
    reading_of(change.as_proposed_by(pull) if pull else change)
