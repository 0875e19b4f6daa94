from collections.abc import Mapping
from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest

from dashboard.actions import CHANGE_ACTIONS, PERMISSION, RUN_ACTIONS, Action, Subject
from dashboard.admin.pull_search import SearchesByPull
from dashboard.models import Attempt, Change, Check, Run


class Record:
    """Shown and acted on, but never edited: these rows are what happened."""

    def has_add_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_rerun_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(PERMISSION)


def admin_actions(actions: Mapping[str, Action[Subject]], permission: str = "rerun") -> list[Any]:
    def adapt(name: str, action: Action[Subject]) -> Any:
        def perform(_: object, request: HttpRequest, selected: QuerySet[Subject]) -> None:
            action.apply(request, selected)

        perform.__name__ = name.replace("-", "_")
        return admin.action(perform, description=action.label, permissions=[permission])

    return [adapt(name, action) for name, action in actions.items()]


class CheckInline(Record, admin.TabularInline[Check, Change]):
    model = Check
    fields = ("variant", "tier", "keyword", "verdict", "reason", "platform", "asked_by", "asked_at")


@admin.register(Change)
class ChangeAdmin(Record, SearchesByPull[Change]):
    list_display = ("__str__", "title", "verdict", "repository")
    list_filter = ("repository", "verdict")
    list_select_related = ("repository", "head", "pull_request")
    search_fields = ("title", "^head__sha", "=pull_request__number")
    show_full_result_count = False
    fields = ("repository", "title", "author", "kind", "pull_request", "head", "base", "verdict")
    inlines = (CheckInline,)
    actions = admin_actions(CHANGE_ACTIONS)


class AttemptInline(Record, admin.TabularInline[Attempt, Run]):
    model = Attempt
    fields = ("state", "reason", "asked_by", "runner", "queued_at", "ended_at", "problem")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attempt]:
        return Attempt.objects.light().select_related("runner")


@admin.register(Run)
class RunAdmin(Record, SearchesByPull[Run]):
    list_display = ("__str__", "repository", "commit", "setup", "tier", "keyword", "confirming", "state")
    list_filter = ("setup__repository", "setup__backend", "attempts__state", "confirming")
    list_select_related = ("commit", "setup__repository")
    search_fields = ("^commit__sha",)
    pull_number = "checks__change__pull_request__number"
    show_full_result_count = False
    fields = ("commit", "setup", "platform", "tier", "keyword", "repeats", "confirming")
    inlines = (AttemptInline,)
    actions = admin_actions(RUN_ACTIONS)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).prefetch_related(Prefetch("attempts", Attempt.objects.light()))

    def repository(self, run: Run) -> str:
        return run.setup.repository.name

    def state(self, run: Run) -> str:
        return run.latest_attempt.state if run.latest_attempt else "awaited"
