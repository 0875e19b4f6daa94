import re

from django.db import models

from bot.models.links import Link
from changes.reviews.remarks import Said
from changes.reviews.spans import Span
from dashboard.models import PullRequest

_ANCHORS = {"comment": "issuecomment-", "review": "pullrequestreview-", "review_comment": "discussion_r"}
_OUR_MARKER = re.compile(r"<!-- opwatch( answer \d+)? -->\Z")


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
    checks_asked = models.PositiveIntegerField(default=0, help_text="The last that needs its checks read.")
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
    ci_pages = models.JSONField(default=dict, help_text="Others' checks as last read, with their ETags.")
    ci_polled_at = models.DateTimeField(null=True)
    ci_moved_at = models.DateTimeField(null=True, help_text="When a reading of them last found news.")
    ci_due_at = models.DateTimeField(null=True, db_index=True, help_text="Their place in line to be read.")
    pull_etag = models.TextField(blank=True, db_default="", help_text="As the poll's rotation last read it.")
    mergeable_sha = models.CharField(
        max_length=64, blank=True, db_default="", help_text="The last head with a known mergeability."
    )
    mergeable_asks = models.PositiveIntegerField(default=0, db_default=0)
    mergeable_due_at = models.DateTimeField(null=True, db_index=True)
    labelled = models.JSONField(default=list, help_text="The suggested labels that have been dealt with.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "number"], name="one_conversation_per_pull")]
        indexes = [
            models.Index(fields=["id"], condition=models.Q(asked__gt=models.F("answered")), name="unanswered")
        ]

    def __str__(self) -> str:
        return f"{self.link}#{self.number}"

    def update(self, **fields: object) -> None:
        """Save just these: others raise `asked` meanwhile."""
        if changed := {name: value for name, value in fields.items() if getattr(self, name) != value}:
            Conversation.objects.filter(pk=self.pk).update(**changed)
            vars(self).update(changed)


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
    said_at = models.DateTimeField(null=True, help_text="Empty for a review that is not submitted.")
    sha = models.CharField(max_length=64, blank=True, help_text="The head that it was made on.")
    reply_to = models.BigIntegerField(null=True, help_text="The comment that began its thread.")
    first_line = models.PositiveIntegerField(null=True)
    last_line = models.PositiveIntegerField(null=True)
    on_old_lines = models.BooleanField(default=False)

    class Meta:
        ordering = (models.F("said_at").asc(nulls_last=True), "id")

    def __str__(self) -> str:
        return f"{self.kind} {self.github_id}"

    @property
    def is_a_bots(self) -> bool:
        """With a token, Opwatch writes as a user who has write access, and only its markers tell."""
        return self.author.endswith("[bot]") or _OUR_MARKER.search(self.body) is not None

    @property
    def said(self) -> Said:
        assert self.said_at
        prefix = _ANCHORS[self.kind]
        return Said(
            f"{prefix}{self.github_id}",
            self.author,
            self.body,
            self.said_at,
            stance=self.state,
            sha=self.sha,
            thread=f"{prefix}{self.reply_to or self.github_id}",
            path=self.path,
            span=Span(self.first_line, self.last_line) if self.first_line and self.last_line else None,
            on_old_lines=self.on_old_lines,
        )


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
