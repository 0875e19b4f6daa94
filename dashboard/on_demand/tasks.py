"""The worker's side. The line is in the database, and a message says only "do the next job"."""

import json
import logging
from datetime import timedelta

from celery import current_app, shared_task, signature
from django.conf import settings
from django.db import OperationalError
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from changes.git import GitError
from dashboard.on_demand.models import Job
from opcheck.core.errors import BadInput
from runner.locks import try_lock

SWEEP_SECONDS = 10
MOST_TRIES = 3
"""A job may be what kills the worker."""
FAILURE_KEPT = timedelta(minutes=1)

logger = logging.getLogger(__name__)


@shared_task
def do_next(of_members: bool) -> None:
    line = Job.objects.in_line(of_members=of_members)
    with (settings.OPWATCH_HOME / f"{'members' if of_members else 'visitors'}.lock").open("w") as lock:
        if not try_lock(lock):  # its holder sends for the next
            return
        if job := line.first():
            _do(job)
    if line.exists():
        do_next.delay(of_members)


@shared_task
def sweep() -> None:
    """Makes up for a message or a worker that was lost."""
    if (old := Job.objects.filter(failed_at__lt=timezone.now() - FAILURE_KEPT)).exists():
        old.delete()
    for of_members in (True, False):
        if Job.objects.in_line(of_members=of_members).exists():
            do_next.delay(of_members)


def _do(job: Job) -> None:
    row = Job.objects.filter(pk=job.pk)

    def fail(failure: Job.Failure, message: object) -> None:
        storable = str(message).replace("\0", "\ufffd").encode(errors="replace").decode()
        row.update(failed_at=timezone.now(), failure=failure, message=storable)

    if job.tries >= MOST_TRIES:
        fail(Job.Failure.FAULT, f"{job} was begun {job.tries} times, and never ended")
        return
    if not row.filter(rank=job.rank).update(tries=F("tries") + 1):  # it has just moved up
        return
    try:
        import_string(job.function)(*json.loads(job.arguments))
    except GitError as error:
        fail(Job.Failure.SOURCE, error)
    except BadInput as error:
        fail(Job.Failure.INPUT, error)
    except (OperationalError, OSError):
        raise  # the database's or the disk's trouble, and not this job's
    except Exception as error:
        logger.exception("%s failed", job)
        fail(Job.Failure.FAULT, f"{job} raised {error!r}")
    else:
        row.delete()


current_app.add_periodic_task(SWEEP_SECONDS, signature(f"{__name__}.sweep"), expires=SWEEP_SECONDS)
