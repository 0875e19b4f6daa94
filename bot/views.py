from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from bot.conversations.scheduling import poke
from bot.models import Link
from dashboard.access.audit import record
from dashboard.actions import PERMISSION
from dashboard.models import PullRequest, Repository


@require_POST
@permission_required(PERMISSION, raise_exception=True)
def refresh(request: HttpRequest, pk: int) -> HttpResponse:
    pull = get_object_or_404(PullRequest, pk=pk, repository__in=Repository.objects.visible_to(request.user))
    poke(get_object_or_404(Link, repository=pull.repository), pull.number, refresh=True)
    record(request, pull, "Refreshed from GitHub")
    messages.success(request, f"{pull} will be read from GitHub again.")
    return redirect(pull)
