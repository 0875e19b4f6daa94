"""Telling a check that waits for them which ops its change touches. Finding out may take a scan."""

from celery import shared_task
from django.dispatch import receiver

from dashboard.coverage.touched import touched_by
from dashboard.judging.recordings import touched_apis
from dashboard.judging.requests import narrow_to_touched
from dashboard.models import Check, Recording
from dashboard.signals import touched_ops_wanted


@shared_task
def narrow(check_id: int) -> None:
    if (check := Check.objects.filter(pk=check_id).first()) and check.awaits_ops:
        touched = touched_by(check.change)
        if check.is_of_touched_calls:
            narrow_to_touched(check, touched_apis(Recording.used_by(check.setup), touched.names))
        else:
            narrow_to_touched(check, touched.checked)


@receiver(touched_ops_wanted)
def _narrow_soon(check_id: int, **_: object) -> None:
    narrow.delay(check_id)
