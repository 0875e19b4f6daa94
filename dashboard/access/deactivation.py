"""Deactivating an account ends its tokens and sessions for good. Django only ignores them meanwhile."""

from collections.abc import Collection

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone


@receiver(pre_save, sender=User)
def _end_access(instance: User, update_fields: Collection[str] | None, **_: object) -> None:
    """On reactivating too: it may have been deactivated by an earlier release, or by a bulk update."""
    if instance.pk is None or (update_fields is not None and "is_active" not in update_fields):
        return
    if instance.is_active and User.objects.filter(pk=instance.pk, is_active=True).exists():
        return
    instance.api_tokens.all().delete()
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(instance.pk):
            session.delete()
