from django.db import models
from django.utils import timezone

from bot.models.conversations import Conversation
from dashboard.models import Change


class MergeGroup(models.Model):
    """A commit that a merge queue made of a pull request and those ahead of it."""

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="merge_groups", db_index=False
    )
    head_sha = models.CharField(max_length=64)
    base_branch = models.TextField()
    change = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="+")
    noted_at = models.DateTimeField(default=timezone.now, help_text="When it came, or left.")
    gone = models.BooleanField(default=False, help_text="It has left the queue.")
    done = models.BooleanField(default=False, help_text="Nothing more is run or written for it.")
    check_digest = models.CharField(max_length=64, blank=True)
    open_check_run = models.JSONField(null=True, help_text="[sha, id] of one that is not completed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conversation", "head_sha"], name="one_merge_group_per_commit")
        ]

    def __str__(self) -> str:
        return f"{self.conversation} queued as {self.head_sha[:10]}"

    def update(self, **fields: object) -> None:
        """Save just these: a webhook may say meanwhile that it is gone."""
        MergeGroup.objects.filter(pk=self.pk).update(**fields)
        vars(self).update(fields)
