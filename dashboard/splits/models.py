import hashlib
from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from changes.split.stack import Kind, Limits
from dashboard.models import Change, Commit, Run
from dashboard.models.choices import choices_of


class Split(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="split")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    asked_at = models.DateTimeField()
    under_files = models.PositiveBigIntegerField()
    under_lines = models.PositiveBigIntegerField()
    base = models.CharField(max_length=64, blank=True)
    topics = models.JSONField(default=list, help_text="Their titles.")
    error = models.TextField(blank=True)
    plan = models.JSONField(
        null=True, help_text="Its commits are built from this. The first release kept none."
    )
    plan_file = models.TextField(blank=True, db_default="", help_text="The plan, for people to edit.")
    version = models.PositiveIntegerField(
        default=0,
        db_default=0,
        help_text="Rises whenever its parts are stored. A form names the one it showed.",
    )
    edited_by = models.CharField(max_length=200, blank=True, db_default="")
    last_edit = models.CharField(max_length=64, blank=True, db_default="", help_text="A digest of it.")
    mended = models.BooleanField(default=False, db_default=False, help_text="By a proof, at this head.")

    waiting = ""
    """Its place in line, in words, for one that is not stored yet."""

    def __str__(self) -> str:
        return f"Split of {self.change}"

    def get_absolute_url(self) -> str:
        return reverse("split", args=[self.change.repository.name, self.pk])

    @property
    def limits(self) -> Limits:
        return Limits(self.under_files, self.under_lines)

    @property
    def has_plan(self) -> bool:
        """Told without reading it."""
        return self.version > 0


class Part(models.Model):
    split = models.ForeignKey(Split, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField(help_text="Its place in the stack, from 1.")
    name = models.CharField(max_length=100)
    title = models.TextField()
    kind = models.CharField(max_length=10, choices=choices_of(Kind))
    topic = models.PositiveIntegerField()
    reason = models.TextField()
    oversize_reason = models.TextField(blank=True)
    depends_on = models.JSONField(help_text="Numbers of earlier parts.")
    pull_request = models.PositiveIntegerField(null=True)
    pattern = models.JSONField(null=True, help_text='{"rules", "exceptions"}')
    files = models.JSONField(help_text='[{"path", "old_path", "status", "added", "deleted"}]')
    added = models.PositiveBigIntegerField()
    deleted = models.PositiveBigIntegerField()
    patch = models.BinaryField(help_text="For git am; compressed with zlib.")
    diff = models.BinaryField(help_text="For people; compressed with zlib.")
    tree = models.CharField(max_length=64, blank=True, db_default="", help_text="With all parts up to it.")
    units = models.JSONField(default=list, db_default=[], help_text="The digests of its hunks and files.")
    unmet = models.JSONField(default=list, db_default=[], help_text="What it needs from later parts.")
    new = models.BooleanField(default=False, db_default=False, help_text="Since the head before.")
    new_files = models.JSONField(default=list, db_default=[], help_text="Those of its paths that are.")

    class Meta:
        ordering = ("number",)
        constraints = [models.UniqueConstraint(fields=["split", "number"], name="one_part_per_number")]

    def __str__(self) -> str:
        return self.title

    @property
    def quick(self) -> bool:
        return Kind(self.kind).quick

    @cached_property
    def digests(self) -> frozenset[str]:
        """What a tick on it covers. A part that the first release stored has no units, and counts as one."""
        return frozenset(self.units or [hashlib.sha256(repr((self.name, self.files)).encode()).hexdigest()])

    @property
    def key(self) -> str:
        """The same for as long as its diff is, whatever its number and title."""
        return hashlib.sha256(" ".join(sorted(self.digests)).encode()).hexdigest()[:32]


class Tick(models.Model):
    """A reviewer's word that they have read a part. It holds at every head that has that part."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="ticks")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    units = models.JSONField(help_text="The part's digests.")

    def __str__(self) -> str:
        return f"Tick on {self.change}"


class Step(models.Model):
    """A change's base with some of its parts, as a commit that no change, branch or clone holds."""

    commit = models.OneToOneField(Commit, models.CASCADE, primary_key=True, related_name="+")
    pack = models.BinaryField(help_text="The git objects of its tree that the repository lacks.")

    def __str__(self) -> str:
        return f"Step {self.commit}"


class Search(models.Model):
    """A question that runs of a stack's steps answer."""

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        STOPPED = "stopped"

    split = models.OneToOneField(Split, models.CASCADE, primary_key=True, related_name="%(class)s")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    reason = models.TextField(blank=True, help_text="How far it has got, or how it ended.")
    asked_by = models.CharField(max_length=200, blank=True, help_text="Empty when Opwatch asked by itself.")
    asked_at = models.DateTimeField()
    deadline = models.DateTimeField()
    stopped_by = models.CharField(max_length=200, blank=True)
    turn = models.PositiveIntegerField(default=0, help_text="Only the worker that began last may write.")
    runs = models.ManyToManyField(Run, related_name="split_%(class)ss")

    class Meta:
        abstract = True


class Proof(Search):
    """The question "does the framework work at each step?"."""

    found = models.JSONField(default=dict, help_text='By tree: {"state", "why", "run"}')

    def __str__(self) -> str:
        return f"Proof of {self.split.change}"


class Trace(Search):
    """The question "which part makes this change's regression?"."""

    found = models.JSONField(default=list, help_text='[{"first", "last", "cases"}], by the parts\' numbers')

    def __str__(self) -> str:
        return f"Trace of {self.split.change}"


def parts_of(change: Change) -> models.QuerySet[Part]:
    """None until its split is done: those that are stored may be for other limits."""
    return Part.objects.filter(split=change.pk, split__state=Split.State.DONE)
