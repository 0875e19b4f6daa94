import re

from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from dashboard.models import Repository


class Link(models.Model):
    """A watched repository, and the one on GitHub that it stands for."""

    class Language(models.TextChoices):
        ENGLISH = "en"
        CHINESE = "zh", "中文"

    class Inconclusive(models.TextChoices):
        BLOCKS = "blocks", "Blocks the merge, where the check is required"
        PASSES = "passes", "Is neutral, which passes a required check"

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    full_name = models.CharField(
        "owner/name", max_length=200, validators=[RegexValidator(r"\A[A-Za-z0-9][\w-]*/(?!\.+\Z)[\w.-]+\Z")]
    )
    live = models.BooleanField(default=False, help_text="While this is off, nothing is written to GitHub.")
    language = models.CharField(max_length=2, choices=Language, default=Language.ENGLISH)
    silent_when_clean = models.BooleanField(
        default=False, help_text="Start no comment on a clean pull request."
    )
    trusted = models.TextField(
        blank=True, help_text="Logins without write access whose code may run unasked."
    )
    inconclusive = models.CharField(
        "an inconclusive run",
        max_length=10,
        choices=Inconclusive,
        default=Inconclusive.BLOCKS,
        db_default=Inconclusive.PASSES,  # for the links that were made before there was a choice
    )
    publishes_stacks = models.BooleanField(
        default=False,
        db_default=False,
        help_text="Let “/opwatch split publish” push branches under opwatch/split/ and open draft PRs. "
        "Grant the App “contents: write” on GitHub first.",
    )

    linked_at = models.DateTimeField(default=timezone.now, editable=False)
    github_id = models.BigIntegerField(null=True, unique=True, editable=False)
    installation_id = models.BigIntegerField(null=True, editable=False)
    poll_etag = models.TextField(blank=True, editable=False)
    polled_up_to = models.DateTimeField(null=True, editable=False)
    backfill_pages_done = models.PositiveIntegerField(default=0, editable=False)
    backfill_pages = models.PositiveIntegerField(null=True, editable=False)
    rate_limit_left = models.PositiveIntegerField(null=True, editable=False)
    paused_until = models.DateTimeField(null=True, editable=False)
    catch_up_from = models.PositiveIntegerField(
        null=True, editable=False, help_text="Open pull requests up to this one are yet to be commented on."
    )
    problem = models.TextField(blank=True, editable=False)

    def __str__(self) -> str:
        return self.full_name

    def update(self, **fields: object) -> None:
        """Save just these: tasks and the admin write to one row at the same time."""
        Link.objects.filter(pk=self.pk).update(**fields)
        vars(self).update(fields)

    def lists_as_trusted(self, login: str) -> bool:
        return login.lower() in re.findall(r"[^\s,，@]+", self.trusted.lower())

    @property
    def backfilled(self) -> bool:
        return self.backfill_pages is not None and self.backfill_pages_done >= self.backfill_pages


class Write(models.Model):
    """A write to GitHub in the last hour. GitHub limits those, and does not say how many are left."""

    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Write at {self.at}"
