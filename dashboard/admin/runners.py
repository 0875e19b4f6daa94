from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from dashboard.actions import RUNNER_ACTIONS
from dashboard.admin.runs import admin_actions
from dashboard.admin.token_page import show_tokens
from dashboard.models import Runner
from dashboard.queue import leases


@admin.register(Runner)
class RunnerAdmin(admin.ModelAdmin[Runner]):
    list_display = ("name", "state", "backend", "seen_at")
    fields = ("name", "state", "backend", "seen_at", "offer")
    readonly_fields = ("state", "backend", "seen_at", "offer")
    actions = (*admin_actions(RUNNER_ACTIONS, "change"), "issue_token", "revoke_token")

    def get_fields(self, request: HttpRequest, obj: Runner | None = None) -> Any:
        return self.fields if obj else ("name",)

    def response_add(
        self, request: HttpRequest, obj: Runner, post_url_continue: str | None = None
    ) -> HttpResponse:
        return self.issue_token(request, Runner.objects.filter(pk=obj.pk))

    @admin.action(description="Issue a new token", permissions=["change"])
    def issue_token(self, request: HttpRequest, runners: QuerySet[Runner]) -> HttpResponse:
        url = request.build_absolute_uri("/")
        commands = []
        for runner in runners:
            leases.revoke(runner, "The runner's token was replaced.")
            commands.append(
                (runner, f"OPWATCH_RUNNER_TOKEN={runner.issue_token()} opwatch runner --url {url}")
            )
            self.log_change(request, runner, "Issued a token.")
        return show_tokens(request, commands)

    @admin.action(description="Revoke the token", permissions=["change"])
    def revoke_token(self, request: HttpRequest, runners: QuerySet[Runner]) -> None:
        for runner in runners:
            leases.revoke(runner, "The runner's token was revoked.")
            self.log_change(request, runner, "Revoked the token.")
        self.message_user(request, "Revoked. Their runs are back in the queue.")
