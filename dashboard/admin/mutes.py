from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from dashboard.models import Mute
from dashboard.muting import MuteForm, judge_affected, same_cases

__all__ = ["MuteAdmin", "MuteForm"]


class SingleMuteForm(MuteForm):
    def clean(self) -> None:
        super().clean()
        cases = {field: self.cleaned_data.get(field) for field in ("repository", "pattern", "variant")}
        if None in cases.values() or cases.keys().isdisjoint(self.changed_data):
            return
        if other := same_cases(Mute(pk=self.instance.pk, **cases)).first():
            raise forms.ValidationError(f"These cases have a mute, so change that one. {other.note}")


@admin.register(Mute)
class MuteAdmin(admin.ModelAdmin[Mute]):
    form = SingleMuteForm
    fields = ("repository", "pattern", "variant", "reason", "expires_at")
    list_display = ("pattern", "repository", "variant", "reason", "expires_at", "muted_by")
    list_filter = ("repository",)
    list_select_related = ("repository",)

    def save_model(self, request: HttpRequest, obj: Mute, form: Any, change: bool) -> None:
        before = list(Mute.objects.filter(pk=obj.pk))
        obj.muted_by = request.user.get_username()
        obj.save()
        judge_affected([*before, obj], obj.muted_by)

    def delete_model(self, request: HttpRequest, obj: Mute) -> None:
        self.delete_queryset(request, Mute.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Mute]) -> None:
        mutes = list(queryset)
        queryset.delete()
        judge_affected(mutes, request.user.get_username())
