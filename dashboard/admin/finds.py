from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode

from dashboard.models import Find


@admin.register(Find)
class FindAdmin(admin.ModelAdmin[Find]):
    readonly_fields = ("repository", "case_id", "variant", "message", "run", "found_at")
    fields = (*readonly_fields, "active")
    list_display = ("case_id", "repository", "variant", "found_at", "active")
    list_editable = ("active",)
    list_filter = ("repository", "active")
    list_select_related = ("repository",)
    search_fields = ("case_id",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def view_on_site(self, find: Find) -> str:
        return f"{reverse('case', args=[find.repository.name])}?{urlencode({'id': find.case_id})}"
