from typing import Self

from django.db import models
from django.urls import reverse

from changes.reviews.spans import Span
from dashboard.models import Change, PullRequest, Repository


class FollowUpQuerySet(models.QuerySet["FollowUp"]):
    def owed(self, repository: Repository) -> Self:
        """Open, and of a merged pull request."""
        return self.filter(pull__repository=repository, pull__state=PullRequest.State.MERGED, closed_at=None)

    def with_kin(self) -> Self:
        """With all that showing them needs."""
        closer = ("closed_with__repository", "closed_with__head", "closed_with__pull_request")
        return self.select_related("pull__repository", *closer).defer("pull__body")


class FollowUp(models.Model):
    """Something that was promised on a pull request, for later."""

    pull = models.ForeignKey(PullRequest, models.CASCADE, related_name="followups", db_index=False)
    anchor = models.CharField(max_length=60, help_text="The remark's place on the pull request's page.")
    author = models.TextField()
    text = models.TextField()
    thread = models.JSONField(default=list, help_text='[{"author", "body"}], up to the promise.')
    made_at = models.DateTimeField()

    sha = models.CharField(max_length=64, blank=True, help_text="The commit that the lines are counted in.")
    path = models.TextField(blank=True)
    first_line = models.PositiveIntegerField(null=True)
    last_line = models.PositiveIntegerField(null=True)
    later_path = models.TextField(blank=True, help_text="Where the file has since moved.")

    finding = models.JSONField(null=True, help_text="The one behind it.")
    found_at = models.CharField(max_length=64, blank=True)
    stood_at = models.CharField(max_length=64, blank=True, help_text="The tip that it was last checked at.")

    closed_at = models.DateTimeField(null=True)
    closed_by = models.TextField(blank=True, help_text="A person.")
    closed_with = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="kept_promises")

    objects = FollowUpQuerySet.as_manager()

    class Meta:
        ordering = ("made_at", "id")
        constraints = [models.UniqueConstraint(fields=["pull", "anchor"], name="one_followup_per_remark")]

    def __str__(self) -> str:
        return self.text

    def get_absolute_url(self) -> str:
        return reverse("followup", args=[self.pull.repository.name, self.pk])

    @property
    def span(self) -> Span | None:
        return Span(self.first_line, self.last_line) if self.first_line and self.last_line else None

    @property
    def thread_url(self) -> str:
        site = self.pull.repository.github_url
        return site and f"{site}/pull/{self.pull.number}#{self.anchor}"


class Reminder(models.Model):
    """A later pull request touches a follow-up's lines."""

    followup = models.ForeignKey(FollowUp, models.CASCADE, related_name="reminders", db_index=False)
    pull = models.ForeignKey(PullRequest, models.CASCADE, related_name="reminders")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["followup", "pull"], name="one_reminder_per_pull")]

    def __str__(self) -> str:
        return f"{self.pull} is reminded of {self.followup_id}"
