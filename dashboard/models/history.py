from typing import Self

from django.db import models
from django.urls import reverse

from changes.history import Kind
from dashboard.models.choices import choices_of
from dashboard.models.repositories import Branch, Repository
from opcheck.core.verdict import Move, Verdict

WARNING = "warning"
UNREACHED = "unreached"


def state_of(verdict: str, results_changed: object, warned: object = False, unreached: object = False) -> str:
    """What is drawn for a verdict. Each of the others blames nobody, and makes it no plain green."""
    if verdict not in (Verdict.UNCHANGED, Verdict.FIXED):
        return verdict
    caveats = {WARNING: warned, Move.RESULTS_CHANGED: results_changed, UNREACHED: unreached}
    return next(filter(caveats.get, caveats), verdict)


class Commit(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits", db_index=False)
    sha = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)
    parents = models.JSONField()
    author_name = models.TextField()
    author_email = models.TextField()
    co_authors = models.JSONField(help_text='[{"name", "email"}]')
    authored_at = models.DateTimeField()
    committed_at = models.DateTimeField()
    subject = models.TextField()
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "sha"], name="one_commit_per_sha")]

    def __str__(self) -> str:
        return self.sha[:10]


class PullRequest(models.Model):
    """History gives a merged one's number and title. The rest is known only where a forge was asked."""

    class State(models.TextChoices):
        OPEN = "open"
        MERGED = "merged"
        CLOSED = "closed"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pull_requests", db_index=False)
    number = models.PositiveIntegerField()
    title = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.MERGED)
    draft = models.BooleanField(default=False)
    author = models.TextField(blank=True)
    body = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    base_branch = models.TextField(blank=True)
    head_sha = models.CharField(max_length=64, blank=True)
    merge_sha = models.CharField(max_length=64, blank=True)
    merged_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(null=True)
    current = models.ForeignKey(
        "Change",
        models.SET_NULL,
        null=True,
        related_name="current_of",
        help_text="Its latest head, as proposed.",
    )
    head_branch = models.TextField(blank=True, db_default="", help_text="Empty for a fork's.")
    stack = models.JSONField(
        default=list, db_default=[], help_text="While it is open in a stack, all their numbers, bottom first."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_pull_per_number")]
        indexes = [models.Index(fields=["repository", "state", "updated_at"], name="pulls_by_state")]

    def __str__(self) -> str:
        return f"#{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("pull_request", args=[self.repository.name, self.number])

    @property
    def stacked_below(self) -> list[int]:
        return self.stack[: self.stack.index(self.number)] if self.number in self.stack else []

    @property
    def place_in_stack(self) -> int | None:
        """From 1 at the bottom. None unless there are others."""
        return len(self.stacked_below) + 1 if len(self.stack) > 1 else None

    @property
    def landing(self) -> "Change | None":
        """The step of a branch that merged it. A cherry-pick of it bears its number too, and comes later."""
        placed = self.changes.filter(placements__isnull=False)
        is_the_merge = models.Q(head__sha=self.merge_sha)
        return placed.alias(merge=is_the_merge).order_by("-merge", "head__committed_at", "id").first()


class Change(models.Model):
    """The step from `base` to `head`. Its verdict sums up its checks."""

    class NotRun(models.TextChoices):
        OLD = "old", "It was already on the branch when Opwatch began to watch."
        TOO_MANY = "too_many", "One fetch brought more changes than the setting catch_up allows."
        NO_VARIANT = "no_variant", "The settings did not say how to get the framework and call it."
        UNTRUSTED = (
            "untrusted",
            "Its author has no write access, so it waits for a maintainer's /opwatch run.",
        )
        UNTOUCHED = (
            "untouched",
            "It touches no op that is checked and no shared code, and the settings spare such pull requests.",
        )

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="changes", db_index=False)
    base = models.CharField(max_length=64, blank=True)
    head = models.ForeignKey(Commit, models.CASCADE, related_name="headed")
    commits = models.ManyToManyField(Commit, related_name="changes")
    pull_request = models.ForeignKey(PullRequest, models.CASCADE, null=True, related_name="changes")
    kind = models.CharField(max_length=10, choices=choices_of(Kind))
    title = models.TextField()
    author = models.TextField()
    needs_sandbox = models.BooleanField(default=False, help_text="It is a stranger's code.")
    file_count = models.PositiveIntegerField(null=True, help_text="Empty where the clone lacks the base.")
    added = models.PositiveBigIntegerField(default=0)
    deleted = models.PositiveBigIntegerField(default=0)
    verdict = models.CharField(max_length=16, choices=choices_of(Verdict), default=Verdict.NOT_RUN.value)
    results_changed = models.BooleanField(default=False, db_default=False, help_text="In any of its checks.")
    warned = models.BooleanField(
        default=False, db_default=False, help_text="One of its checks has a warning."
    )
    unreached = models.BooleanField(
        default=False, db_default=False, help_text="No case ran some function or kernel that it edits."
    )
    not_run = models.CharField(max_length=16, choices=NotRun, default=NotRun.OLD)
    in_merge_queue = models.BooleanField(default=False, db_default=False)

    borrowed_by: int | None = None
    """The number of a pull request that proposes it too, and as whose change it is being shown."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["head", "base"], name="one_change_per_step")]
        indexes = [models.Index(fields=["repository", "verdict"], name="changes_by_verdict")]
        permissions = [("rerun", "Can rerun and cancel runs")]

    def __str__(self) -> str:
        return str(self.pull_request or self.head)

    def get_absolute_url(self) -> str:
        query = {"base": self.base} if self.kind == Kind.RANGE else {}
        query |= {"pull": str(self.borrowed_by)} if self.borrowed_by else {}
        return reverse("change", args=[self.repository.name, self.head.sha], query=query)

    def as_proposed_by(self, pull: PullRequest) -> Self:
        """For showing, not for saving. Pull requests of one commit share a change, stored as one's."""
        if pull.current_id == self.pk and self.pull_request_id != pull.pk:
            self.pull_request, self.borrowed_by = pull, pull.number
            self.title, self.author = pull.title, pull.author or self.author
        return self

    @property
    def state(self) -> str:
        return state_of(self.verdict, self.results_changed, self.warned, self.unreached)

    @property
    def given_to_runners(self) -> bool:
        """An upload's check does not count: nobody here allowed its code to run."""
        return self.checks.exclude(setup__backend="").exists()


class Diff(models.Model):
    """A change's files, in one row and apart from it: lists of changes never read them."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="diff")
    files = models.JSONField(
        help_text='[{"path", "status", "added", "deleted"}]; where they apply, old_path, binary, submodule'
    )

    def __str__(self) -> str:
        return f"Files of {self.change}"


class Placement(models.Model):
    """Where a change stands on a branch's first-parent line, counting from 0."""

    branch = models.ForeignKey(Branch, models.CASCADE, related_name="placements", db_index=False)
    change = models.ForeignKey(Change, models.CASCADE, related_name="placements")
    position = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["branch", "position"], name="one_change_per_position")]

    def __str__(self) -> str:
        return f"{self.change} on {self.branch}"
