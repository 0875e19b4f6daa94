from django.db import models

from bot.models.links import Link
from dashboard.models import PullRequest


class Silence(models.TextChoices):
    """Every reason not to post."""

    DRY_RUN = "dry_run", "The link is in dry run"
    SAME_TEXT = "same_text", "The comment already says this"
    PENDING = "pending", "The first comment waits for all results"
    CLEAN = "clean", "It is clean, and the link is silent on those"
    NOT_RUN = "not_run", "The settings leave it unrun"
    CLOSED = "closed", "It is closed, and broke nothing"
    BEFORE_LINK = "before_link", "It was merged before the repository was linked"
    UNWATCHED_BASE = "unwatched_base", "Its base branch is not watched"
    NO_CHANGE = "no_change", "It adds no commit to its base, or shares no history with it"
    GONE = "gone", "GitHub has no such pull request"


class Conversation(models.Model):
    """The bot's dealings with one pull request.

    Whatever happens to the pull request only raises `asked`. One worker at a time then looks at how things
    stand and raises `answered` to match, so events may come twice, late or in any order.
    """

    link = models.ForeignKey(Link, models.CASCADE, related_name="conversations", db_index=False)
    number = models.PositiveIntegerField()
    pull = models.OneToOneField(PullRequest, models.CASCADE, null=True, related_name="+")

    asked = models.PositiveIntegerField(default=0)
    refresh_asked = models.PositiveIntegerField(
        default=0, help_text="The last ask that needs GitHub read again."
    )
    answered = models.PositiveIntegerField(default=0)
    holder = models.UUIDField(null=True)
    not_before = models.DateTimeField(null=True, help_text="When its holder's turn, or a pause, ends.")
    failures = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)

    base_branch = models.TextField(blank=True, help_text="That its present change was made for.")
    head_seen_at = models.DateTimeField(null=True)
    obstacle = models.CharField(max_length=20, choices=Silence, blank=True, help_text="Why it has no change.")
    split_asked = models.BooleanField(default=False)
    text = models.TextField(blank=True, help_text="The comment as it should read.")
    silence = models.CharField("not posted because", max_length=20, choices=Silence, blank=True)
    comment_id = models.BigIntegerField(null=True)
    posted = models.TextField(blank=True, help_text="The comment as it reads on GitHub.")
    check_digest = models.CharField(max_length=64, blank=True)
    open_check_run = models.JSONField(null=True, help_text="[sha, id] of one that is not completed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "number"], name="one_conversation_per_pull")]
        indexes = [
            models.Index(fields=["id"], condition=models.Q(asked__gt=models.F("answered")), name="unanswered")
        ]

    def __str__(self) -> str:
        return f"{self.link}#{self.number}"

    def update(self, **fields: object) -> None:
        """Save just these: others raise `asked` meanwhile."""
        Conversation.objects.filter(pk=self.pk).update(**fields)
        vars(self).update(fields)


class Remark(models.Model):
    """What someone said on a pull request."""

    class Kind(models.TextChoices):
        COMMENT = "comment"
        REVIEW = "review"
        REVIEW_COMMENT = "review_comment"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="remarks")
    kind = models.CharField(max_length=20, choices=Kind)
    github_id = models.BigIntegerField()
    author = models.TextField(blank=True)
    body = models.TextField(blank=True)
    state = models.CharField(max_length=40, blank=True, help_text="A review's, in lower case.")
    path = models.TextField(blank=True)
    said_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("said_at", "id")

    def __str__(self) -> str:
        return f"{self.kind} {self.github_id}"


class Order(models.Model):
    """A slash command, or a press of the Re-run button. Its row is why it is carried out only once."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="orders", db_index=False)
    key = models.CharField(max_length=120)
    comment_id = models.BigIntegerField(null=True)
    author = models.TextField()
    words = models.JSONField()
    given_at = models.DateTimeField()
    outcome = models.CharField(max_length=20, blank=True)
    acknowledged = models.BooleanField(default=False)

    class Meta:
        ordering = ("given_at", "id")
        constraints = [models.UniqueConstraint(fields=["conversation", "key"], name="one_order_per_key")]

    def __str__(self) -> str:
        return " ".join(["/opwatch", *self.words])
