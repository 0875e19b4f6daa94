from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from dashboard.admin.token_page import show_tokens
from dashboard.models import UploadToken


@admin.register(UploadToken)
class UploadTokenAdmin(admin.ModelAdmin[UploadToken]):
    """Deleting a token revokes it."""

    list_display = ("name", "repository")
    list_select_related = ("repository",)

    def response_add(
        self, request: HttpRequest, obj: UploadToken, post_url_continue: str | None = None
    ) -> HttpResponse:
        url = request.build_absolute_uri(reverse("api:upload_report", args=[obj.repository.name]))
        command = (
            f'curl --fail-with-body -H "Authorization: Bearer {obj.issue_token()}" '
            f'--data-binary @report.json "{url}?variant=VARIANT&commit=$COMMIT&base=$BASE"'
        )
        return show_tokens(request, [(obj, command)])
