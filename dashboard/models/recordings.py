import zlib
from functools import cached_property

from django.db import models

from dashboard.models import packed_reports
from dashboard.models.repositories import Repository
from dashboard.models.runs import Run, Setup
from opcheck.core.report import Report
from opcheck.recorded import calls


class HoldsCalls(models.Model):
    apis = models.JSONField(default=list)
    packed_calls = models.BinaryField()

    class Meta:
        abstract = True

    @property
    def text(self) -> str:
        """As `opcheck run --calls` takes it."""
        return zlib.decompress(self.packed_calls).decode()

    @property
    def calls(self) -> tuple[calls.Call, ...]:
        return calls.loads(self.text)


class Recording(HoldsCalls):
    """A framework's calls, recorded at a merged commit. Settings name one by its digest."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="recordings")
    target = models.CharField(max_length=32, blank=True, help_text="Empty for the repository's adapter.")
    run = models.ForeignKey(Run, models.CASCADE, related_name="recordings")
    digest = models.CharField(max_length=64)
    examples = models.JSONField(default=list, help_text="The names of all that were run.")
    left_out = models.JSONField(default=dict, help_text="By example or API, why it gave no call.")
    recorded_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return f"Recording {self.pk}"

    @classmethod
    def used_by(cls, setup: Setup) -> "Recording | None":
        if not setup.recipe.calls:
            return None
        return cls.objects.filter(repository=setup.repository_id, digest=setup.recipe.calls).last()


class NewApis(HoldsCalls):
    """The APIs at a run's commit that its recording lacks. They may be a stranger's, so no run gets them."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="new_apis")
    packed_report = models.BinaryField(default=b"")
    problem = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "new APIs"

    def __str__(self) -> str:
        return f"New APIs of run {self.run_id}"

    @cached_property
    def report(self) -> Report:
        return packed_reports.unpack(bytes(self.packed_report), None) if self.packed_report else Report()
