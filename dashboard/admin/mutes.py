from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from dashboard.judging.requests import judge_again
from dashboard.models import CaseMove, Check, Mute
from opcheck.selection import Selection, Tier
from opcheck.verdict import Move


class MuteForm(forms.ModelForm[Mute]):
    def clean_pattern(self) -> str:
        from opcheck.suite import select  # loads NumPy, which no other page needs

        pattern: str = self.cleaned_data["pattern"].lower()
        if not any(fnmatchcase(case.id, pattern) for tier in Tier for case in select(Selection(tier))):
            raise forms.ValidationError("No case's id matches this. `opcheck list` shows them.")
        return pattern

    def clean_expires_at(self) -> datetime:
        expires_at: datetime = self.cleaned_data["expires_at"]
        if expires_at <= timezone.now():
            raise forms.ValidationError("This is in the past. To end a mute now, delete it.")
        return expires_at

    def clean_variant(self) -> str:
        variant: str = self.cleaned_data["variant"].lower()
        repository = self.cleaned_data.get("repository")
        if variant and repository and variant not in repository.config.variants:
            raise forms.ValidationError(
                f"{repository} has these variants: {', '.join(repository.config.variants)}."
            )
        return variant


@admin.register(Mute)
class MuteAdmin(admin.ModelAdmin[Mute]):
    form = MuteForm
    fields = ("repository", "pattern", "variant", "reason", "expires_at")
    list_display = ("pattern", "repository", "variant", "reason", "expires_at", "muted_by")
    list_filter = ("repository",)
    list_select_related = ("repository",)

    def save_model(self, request: HttpRequest, obj: Mute, form: Any, change: bool) -> None:
        before = list(Mute.objects.filter(pk=obj.pk))
        obj.muted_by = request.user.get_username()
        obj.save()
        _judge_affected(request, [*before, obj])

    def delete_model(self, request: HttpRequest, obj: Mute) -> None:
        self.delete_queryset(request, Mute.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Mute]) -> None:
        mutes = list(queryset)
        queryset.delete()
        _judge_affected(request, mutes)


def _judge_affected(request: HttpRequest, mutes: list[Mute]) -> None:
    affected = set()
    for mute in mutes:
        moves = CaseMove.objects.filter(
            found_by__change__repository=mute.repository, move__in=[Move.REGRESSED, Move.MUTED]
        )
        affected |= {
            pk for pk, case in moves.values_list("found_by", "case_id") if fnmatchcase(case, mute.pattern)
        }
    judge_again(Check.objects.filter(pk__in=affected), request.user.get_username())
