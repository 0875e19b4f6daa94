from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from dashboard.coverage.models import LineReport


@admin.register(LineReport)
class LineReportAdmin(admin.ModelAdmin[LineReport]):
    """Reports come through the API. Here a wrong one can be deleted."""

    fields = readonly_fields = list_display = ("name", "commit", "uploaded_by", "uploaded_at")
    list_filter = ("commit__repository",)
    list_select_related = ("commit",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[LineReport]:
        return super().get_queryset(request).defer("ops", "changed")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
