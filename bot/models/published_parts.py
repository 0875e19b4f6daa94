from django.db import models

from bot.models.conversations import Conversation, Order
from dashboard.models import PullRequest

BRANCH_PREFIX = "opwatch/split/"


def is_a_published_part(pull: PullRequest | None) -> bool:
    """By its branch, since its first webhook can come before its number is stored."""
    return pull is not None and pull.head_branch.startswith(BRANCH_PREFIX)


class PublishedPart(models.Model):
    """A branch of Opwatch's own and its draft pull request, which hold one part of a conversation's stack."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="published", db_index=False)
    slot = models.PositiveIntegerField(help_text="It names the branch, and stays when parts are reordered.")
    place = models.PositiveIntegerField(null=True, help_text="In the stack, from 1. Empty once it has left.")
    key = models.CharField(max_length=64, help_text="Of the part's diff.")
    title = models.TextField()
    paths = models.JSONField(default=list)
    pushed = models.JSONField(default=list, help_text="Every commit that Opwatch may have put on the branch.")
    number = models.PositiveIntegerField(null=True, help_text="Of its pull request.")
    merged = models.BooleanField(default=False)

    class Meta:
        ordering = ("place", "slot")
        constraints = [models.UniqueConstraint(fields=["conversation", "slot"], name="one_part_per_slot")]

    def __str__(self) -> str:
        return self.branch

    @property
    def branch(self) -> str:
        return f"{BRANCH_PREFIX}{self.conversation.number}/{self.slot}"


class PublishingProblem(models.Model):
    """Why an order to publish came to nothing. It is kept until the answer can be posted."""

    order = models.OneToOneField(Order, models.CASCADE, primary_key=True, related_name="publishing_problem")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
