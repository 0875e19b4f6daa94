"""The web process's side: putting a job in line, and waiting a while for it."""

import hashlib
import json
import time
from collections.abc import Callable

from django.http import HttpRequest
from django.utils import timezone

from changes.git import GitError
from dashboard.models import UploadToken
from dashboard.on_demand.models import Job, Rank
from dashboard.on_demand.tasks import do_next
from opcheck.core.errors import BadInput

MOST_WAITING = 20
"""Of each rank."""
PAGE_WAITS_SECONDS = 2.0
PROGRAM_WAITS_SECONDS = 100.0
RETRY_SECONDS = 10

_ERRORS: dict[str, type[Exception]] = {Job.Failure.SOURCE: GitError, Job.Failure.INPUT: BadInput}


class NotReady(Exception):
    def __init__(self, ahead: int | None) -> None:
        self.ahead = ahead
        """None where the line was full."""

    def __str__(self) -> str:
        if self.ahead is None:
            place = "So much has been asked for that this is not in line yet."
        elif self.ahead:
            place = f"This is in line, behind {self.ahead} other request{'s' * (self.ahead > 1)}."
        else:
            place = "This is being worked out."
        return f"{place} What visitors ask for is done last, after verdicts."


def have_done(
    request: HttpRequest | None, function: Callable[..., object], *arguments: object, wait: bool = True
) -> None:
    """Have a worker make this call, once for all who ask. Without a request it is made here.

    Raises NotReady, or the call's own GitError or BadInput. Keep it out of transactions.
    """
    if request is None:
        function(*arguments)
        return
    job = _put_in_line(f"{function.__module__}.{function.__name__}", json.dumps(arguments), _rank(request))
    patience = PAGE_WAITS_SECONDS if is_from_a_browser(request) else PROGRAM_WAITS_SECONDS
    deadline = time.monotonic() + (patience if wait else 0)
    sleep = request.META.get("opwatch.sleep", time.sleep)  # our server's gives the request's turn to others
    pause = 0.05
    row = Job.objects.filter(pk=job.pk).defer("arguments")
    while (left := row.first()) is not None:
        if left.failed_at:
            row.exclude(failed_at=None).update(told=True)
            raise _ERRORS.get(left.failure, RuntimeError)(left.message)
        if time.monotonic() >= deadline:
            raise NotReady(left.count_ahead())
        sleep(pause)
        pause = min(1.5 * pause, 1)


def is_from_a_browser(request: HttpRequest) -> bool:
    """For a page, which can say that it waits and ask again. A program, or a form, expects its answer."""
    takes_pages = "HX-Request" in request.headers or "text/html" in request.headers.get("Accept", "")
    return takes_pages and request.method != "POST" and not request.path_info.startswith("/api/")


def _rank(request: HttpRequest) -> Rank:
    if request.user.is_authenticated or isinstance(getattr(request, "auth", None), UploadToken):
        return Rank.MEMBER
    return Rank.WATCHER if "HX-Request" in request.headers else Rank.PASSER_BY


def _put_in_line(function: str, arguments: str, rank: Rank) -> Job:
    """A full line costs no write, which on SQLite would make verdicts wait."""
    key = hashlib.sha256(f"{function} {arguments}".encode()).hexdigest()
    job = Job.objects.filter(key=key, told=False).defer("arguments").first()
    if job and (job.tries or job.rank <= rank):
        return job
    if Job.objects.waiting().filter(rank=rank).count() >= MOST_WAITING:
        if job:
            return job
        raise NotReady(None)
    if job:
        Job.objects.filter(pk=job.pk, tries=0).update(rank=rank)
    else:
        call = {"function": function, "arguments": arguments, "rank": rank, "asked_at": timezone.now()}
        afresh = {"tries": 0, "failed_at": None, "told": False}
        job, _ = Job.objects.update_or_create(key=key, defaults=call | afresh)
    do_next.delay(rank == Rank.MEMBER)
    return job
