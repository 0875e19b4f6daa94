from django.db import models
from django.urls import reverse

from changes.split.stack import Kind, Limits
from dashboard.models import Change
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

    def __str__(self) -> str:
        return f"Split of {self.change}"

    def get_absolute_url(self) -> str:
        return reverse("split", args=[self.change.repository.name, self.pk])

    @property
    def limits(self) -> Limits:
        return Limits(self.under_files, self.under_lines)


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

    class Meta:
        ordering = ("number",)
        constraints = [models.UniqueConstraint(fields=["split", "number"], name="one_part_per_number")]

    def __str__(self) -> str:
        return self.title

    @property
    def quick(self) -> bool:
        return Kind(self.kind).quick


def parts_of(change: Change) -> models.QuerySet[Part]:
    """None until its split is done: those that are stored may be for other limits."""
    return Part.objects.filter(split=change.pk, split__state=Split.State.DONE)
