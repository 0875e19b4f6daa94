"""What triage says of one part of a split."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from changes.git import GitError
from dashboard.on_demand.asking import NotReady
from dashboard.splits.findings import findings_in
from dashboard.splits.models import parts_of
from dashboard.splits.views import visible_change
from dashboard.triage.briefs import brief_of
from dashboard.triage.on_demand import have_read


@require_safe
def part_notes(request: HttpRequest, name: str, pk: int, number: int) -> HttpResponse:
    """The part's page loads this card, since reading a change takes seconds the first time."""
    change = visible_change(request, name, pk)
    part = get_object_or_404(parts_of(change).select_related("split").defer("patch", "diff"), number=number)
    unreadable, waiting = False, None
    try:
        have_read(request, change)
    except GitError:
        unreadable = True
    except NotReady as error:
        waiting = error
    brief = brief_of(change)
    routing = None if unreadable or waiting else brief.routing
    suggested = routing.part_reviewers[number - 1 : number] if routing else ()
    context = {
        "repository": change.repository,
        "change": change,
        "part": part,
        "brief": brief,
        "unreadable": unreadable,
        "waiting": waiting,
        "findings": findings_in(part, brief.findings),
        "reviewers": suggested[0] if suggested else (),
    }
    return render(request, "splits/notes.html", context, status=202 if waiting else 200)
