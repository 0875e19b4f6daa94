from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.http import HttpRequest

from dashboard.access.models import ApiToken
from dashboard.admin.runs import Record


@admin.register(ApiToken)
class ApiTokenAdmin(admin.ModelAdmin[ApiToken]):
    """Only its user can make a token, on their account's page. Deleting it here revokes it."""

    fields = readonly_fields = list_display = ("name", "user", "created_at", "used_on")
    list_select_related = ("user",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(LogEntry)
class LogAdmin(Record, admin.ModelAdmin[LogEntry]):
    fields = list_display = ("action_time", "user", "kind", "object_repr", "what")
    list_filter = ("action_time", ("user", admin.RelatedOnlyFieldListFilter))
    list_select_related = ("user", "content_type")
    search_fields = ("object_repr", "change_message", "user__username")
    show_full_result_count = False

    def kind(self, entry: LogEntry) -> str:
        return entry.content_type.name if entry.content_type else ""

    def what(self, entry: LogEntry) -> str:
        return "Deleted." if entry.is_deletion() else entry.get_change_message()
