from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path

from bot.connecting import going_live, names, tasks
from bot.conversations.scheduling import poke
from bot.models import Conversation, Delivery, Link, Order
from changes.sources import Source
from dashboard.access.audit import record
from dashboard.admin.pull_search import SearchesByPull
from dashboard.admin.runs import Record
from dashboard.models import Repository


class FullNameField(forms.CharField):
    def to_python(self, value: Any) -> str:
        typed = super().to_python(value) or ""
        return names.full_name(typed) or typed


class LinkForm(forms.ModelForm[Link]):
    class Meta:
        field_classes = {"full_name": FullNameField}
        help_texts = {"full_name": "Or paste its address on GitHub."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if choice := self.fields.get("inconclusive"):
            choice.required = False  # a script from before it existed leaves it as it is

    def clean_repository(self) -> Repository:
        repository: Repository = self.cleaned_data["repository"]
        if not Source(repository.source).is_remote:
            raise forms.ValidationError(
                "Its source must be a URL: Opwatch fetches no pull request into your clone."
            )
        return repository


@admin.register(Link)
class LinkAdmin(admin.ModelAdmin[Link]):
    form = LinkForm
    fields = (
        "repository",
        "full_name",
        "live",
        "language",
        "silent_when_clean",
        "inconclusive",
        "publishes_stacks",
        "trusted",
    )
    list_display = ("full_name", "repository", "live", "rate_limit_left", "backfill", "problem")
    list_select_related = ("repository",)

    def get_urls(self) -> list[URLPattern]:
        from bot.connecting import views  # only the web process needs them

        for_staff = self.admin_site.admin_view
        return [
            path("connect/", for_staff(views.connect), name="bot_link_connect"),
            path("created/", for_staff(views.created), name="bot_link_created"),
            path("watch/", for_staff(views.watch), name="bot_link_watch"),
            path("<int:id>/live/", for_staff(views.live), name="bot_link_live"),
            *super().get_urls(),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Link | None = None) -> tuple[str, ...]:
        """A new link starts in dry run, and one that has found its repository stays with it."""
        if obj is None:
            return ("live",)
        return ("repository", "full_name") if obj.github_id else ()

    def backfill(self, link: Link) -> str:
        return (
            "done" if link.backfilled else f"{link.backfill_pages_done} of {link.backfill_pages or '?'} pages"
        )

    def save_model(self, request: HttpRequest, obj: Link, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)
        if "live" in form.changed_data:
            going_live.note_switch(obj)
        transaction.on_commit(lambda: tasks.start_link.delay(obj.pk), robust=True)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """Going live leads to the page that says what will happen."""
        before = self.get_object(request, object_id)
        response = super().change_view(request, object_id, *args, **kwargs)
        if before and not before.live and Link.objects.filter(pk=before.pk, live=True).exists():
            return redirect("admin:bot_link_live", before.pk)
        return response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [f"{each}, with its conversations" for each in objs], {"links": len(objs)}, set(), []


class OrderInline(Record, admin.TabularInline[Order, Conversation]):
    model = Order
    fields = ("author", "words", "given_at", "outcome")


@admin.register(Conversation)
class ConversationAdmin(Record, SearchesByPull[Conversation]):
    pull_number = "number"
    list_display = ("__str__", "silence", "up_to_date", "problem")
    list_filter = ("link", "silence")
    list_select_related = ("link",)
    search_fields = ("=number",)
    fields = ("link", "number", "silence", "text", "comment_id", "problem", "not_before")
    inlines = (OrderInline,)
    actions = ("refresh",)

    @admin.display(boolean=True)
    def up_to_date(self, conversation: Conversation) -> bool:
        return conversation.answered >= conversation.asked

    @admin.action(description="Refresh the comment", permissions=["rerun"])
    def refresh(self, request: HttpRequest, conversations: QuerySet[Conversation]) -> None:
        chosen = list(conversations.select_related("link"))
        Conversation.objects.filter(pk__in=[each.pk for each in chosen], holder=None).update(not_before=None)
        for each in chosen:
            poke(each.link, each.number, refresh=True)
            record(request, each, "Refreshed from GitHub")
        self.message_user(request, "The worker will read them from GitHub again.")


@admin.register(Delivery)
class DeliveryAdmin(Record, admin.ModelAdmin[Delivery]):
    list_display = ("guid", "event", "received_at", "outcome")
    list_filter = ("event",)
    search_fields = ("=guid", "outcome")
    show_full_result_count = False
    fields = ("guid", "event", "received_at", "handled_at", "outcome")
    actions = ("replay",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        return super().get_queryset(request).defer("packed_body")

    @admin.action(description="Replay", permissions=["rerun"])
    def replay(self, request: HttpRequest, deliveries: QuerySet[Delivery]) -> None:
        for each in deliveries:
            record(request, each, "Replayed")
        self.message_user(request, f"{deliveries.update(handled_at=None, outcome='')} will be handled again.")
