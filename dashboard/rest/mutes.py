from datetime import datetime

from django.db.models import Q
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import ValidationError

from dashboard import models, muting
from dashboard.rest.auth import PersonalToken
from dashboard.rest.fields import Typed
from dashboard.rest.lookups import repository_named
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Mutes"])


class Mute(Schema):
    id: int
    pattern: str
    variant: str
    reason: str
    expires_at: datetime
    muted_by: str


class NewMute(Schema):
    pattern: Typed = Field(description="A case's id. `*` stands for any text.")
    variant: Typed = Field("", description="Empty for every variant.")
    reason: Typed
    days: int = muting.USUAL_DAYS


@router.get("repositories/{name}/mutes", response=Page[Mute])
def list_mutes(request: HttpRequest, name: str, paging: Query[Paging], expired: bool = False) -> object:
    """Those in force, or those that have expired."""
    over = Q(expires_at__lte=timezone.now())
    mutes = repository_named(request, name).mutes.filter(over if expired else ~over)
    return paging.newest_first(request, mutes)


@router.post("repositories/{name}/mutes", auth=PersonalToken("dashboard.add_mute"), response={201: Mute})
def create_mute(request: HttpRequest, name: str, wanted: NewMute) -> object:
    """Needs the permission `dashboard.add_mute`."""
    form = muting.NewMuteForm(wanted.dict(), instance=models.Mute(repository=repository_named(request, name)))
    if not form.is_valid():
        raise ValidationError(
            [
                {"type": "value_error", "loc": ["body", "wanted", field], "msg": " ".join(map(str, errors))}
                for field, errors in form.errors.items()
            ]
        )
    return Status(201, muting.mute(request, form))


@router.delete("mutes/{int:pk}", auth=PersonalToken("dashboard.delete_mute"), response={204: None})
def delete_mute(request: HttpRequest, pk: int) -> object:
    """Needs the permission `dashboard.delete_mute`."""
    muting.unmute(request, get_object_or_404(models.Mute, pk=pk))
    return Status(204, None)
