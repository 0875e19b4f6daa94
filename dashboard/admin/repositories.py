from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from changes.git import GitError
from changes.sources import Source
from dashboard import tasks
from dashboard.access.audit import record
from dashboard.config import check_python, load_config
from dashboard.config_checks import check_modes, declared_by
from dashboard.judging import platforms, recordings
from dashboard.models import Branch, Repository
from opcheck.core.errors import BadInput

_SETTINGS = ("preset", "overrides", "adapter", "ops_file")


def _lines(text: str) -> list[str]:
    return text.strip().splitlines()


@contextmanager
def _as_form_error() -> Iterator[None]:
    try:
        yield
    except (BadInput, GitError) as error:
        raise forms.ValidationError(str(error)) from None


class SourceCodeField(forms.CharField):
    """Keeps blank lines at the top, so that a mistake's line is the one in the box."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)
        self.widget.attrs |= {"spellcheck": "false", "rows": 16}


class RepositoryForm(forms.ModelForm[Repository]):
    class Meta:
        field_classes = dict.fromkeys(("overrides", "adapter", "ops_file"), SourceCodeField)
        help_texts = {
            "private": "Reading it needs a login. It is ticked for you if GitHub calls it private, "
            "or fetching it takes credentials; untick it then to show it to everyone all the same."
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if box := self.fields.get("private"):
            box.show_hidden_initial = True

    def clean_private(self) -> bool:
        """It may have been found private since the form was opened, and the empty box is then no choice."""
        stored = self.instance
        if "initial-private" in self.data and "private" not in self.changed_data:
            return stored.private
        private: bool = self.cleaned_data["private"]
        if private != stored.private:
            stored.public_on_purpose = not private
        return private

    def clean_source(self) -> str:
        with _as_form_error():
            source = Source.parse(self.cleaned_data["source"], settings.OPWATCH_GITHUB_URL)
            if source.location != self.instance.source:
                source.find_branch(None)
        return source.location

    def clean_overrides(self) -> str:
        overrides: str = self.cleaned_data["overrides"].removeprefix("\ufeff")
        with _as_form_error():
            load_config("custom", overrides, any_ops=bool(self.data.get("ops_file", "").strip()))
        return overrides.strip()

    def clean_adapter(self) -> str:
        adapter = self._python("adapter", "adapter").strip()
        if adapter and adapter != self.instance.adapter.strip():
            with _as_form_error():
                declared_by(adapter)
        return adapter

    def clean_ops_file(self) -> str:
        return self._python("ops_file", "op file").rstrip()

    def clean(self) -> None:
        """Settings that are left as they were stored never stand in the way of another edit."""
        super().clean()
        if any(field not in self.cleaned_data for field in _SETTINGS):
            return
        edited = [
            field
            for field in _SETTINGS
            if _lines(self.cleaned_data[field]) != _lines(getattr(self.instance, field))
        ]
        if not edited:
            return
        preset, overrides, adapter, _ = (self.cleaned_data[field] for field in _SETTINGS)
        try:
            config = load_config(preset or "custom", overrides, any_ops=True)
            for field in ("adapter", "ops_file"):
                self._check_named_file(field, getattr(config, field), pasted=field in edited)
            check_modes(config, overrides, adapter)
        except BadInput as error:
            self.add_error("overrides", str(error))

    def _check_named_file(self, field: str, path: str, *, pasted: bool) -> None:
        """`opwatch ingest --config` stores the file's text, and leaves its name in the settings."""
        if not path or (self.cleaned_data[field] and pasted):
            return
        stored = load_config("custom", self.instance.overrides, any_ops=True)
        if not self.cleaned_data[field] or path != getattr(stored, field):
            raise BadInput(
                f"in the settings, {field!r} names the file {path!r}, but the admin reads no files: "
                f"paste its text into the box “{self[field].label}”, or remove the key"
            )

    def _python(self, field: str, what: str) -> str:
        # A browser sends CRLF, which would make an untouched file look like a new one and void its runs.
        source: str = self.cleaned_data[field].removeprefix("\ufeff").replace("\r\n", "\n")
        with _as_form_error():
            check_python(source, what)
        return source


class BranchInline(admin.TabularInline[Branch, Repository]):
    model = Branch
    fields = ("name", "tip", "length")
    readonly_fields = ("tip", "length")
    extra = 0
    verbose_name_plural = "Watched branches (with none, the source's default branch)"


@admin.register(Repository)
class RepositoryAdmin(admin.ModelAdmin[Repository]):
    form = RepositoryForm
    list_display = ("name", "origin", "preset", "watched", "private", "fetched_at", "fetch_error")
    fields = (
        "name",
        "source",
        "preset",
        "overrides",
        "adapter",
        "ops_file",
        "watched",
        "private",
        "recording",
    )
    readonly_fields = ("recording",)
    inlines = (BranchInline,)
    actions = ("fetch_now", "record_now")

    def get_fields(self, request: HttpRequest, obj: Repository | None = None) -> Any:
        """The source and the settings may hold credentials, which are not for those who may only look."""
        if obj and not self.has_change_permission(request, obj):
            return ("name", "origin", "preset", "watched", "private")
        return self.fields

    @admin.display(description="source")
    def origin(self, repository: Repository) -> str:
        return str(Source(repository.source))

    @admin.display(description="recorded calls")
    def recording(self, repository: Repository) -> str:
        if not (repository.pk and (last := recordings.tries(repository).last())):
            return "None have been recorded."
        kept = repository.recordings.only("apis", "recorded_at").last()
        held = f"{len(kept.apis):,} APIs, recorded on {kept.recorded_at:%Y-%m-%d}." if kept else "None."
        url = last.run.get_absolute_url()
        return format_html('{} The <a href="{}">latest try</a>: {}. {}', held, url, last.state, last.problem)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        transaction.on_commit(lambda: tasks.fetch.delay(form.instance.pk), robust=True)
        saved = Repository.objects.get(pk=form.instance.pk)
        for name, recipe in saved.recipes.items():
            if not (recipe.upload or platforms.offered(saved.name, recipe.backend)):
                why = f"no attached runner has the backend {recipe.backend!r}"
                self.message_user(request, f"The variant {name!r} cannot run yet: {why}.", messages.WARNING)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts only: Django would list every commit, and ask for the right to delete each run."""
        listed = [f"{each}, with its {each.changes.count():,} changes and their runs" for each in objs]
        return listed, {"repositories": len(listed)}, set(), []

    @admin.action(description="Fetch now", permissions=["change"])
    def fetch_now(self, request: HttpRequest, repositories: QuerySet[Repository]) -> None:
        for repository in repositories:
            tasks.fetch.delay(repository.pk)
            record(request, repository, "Fetch now")
        self.message_user(request, "The worker will fetch them.")

    @admin.action(description="Record calls now", permissions=["change"])
    def record_now(self, request: HttpRequest, repositories: QuerySet[Repository]) -> None:
        for repository in repositories:
            if recordings.record(repository, request.user.get_username()):
                record(request, repository, "Record calls now")
                self.message_user(request, f"{repository}: queued.")
            else:
                why = (
                    "`record` is off in its settings, no attached runner can record, or one is at it already"
                )
                self.message_user(request, f"{repository}: {why}.", messages.WARNING)
