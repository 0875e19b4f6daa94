from django.db import models
from django.db.models import Q


class Rank(models.IntegerChoices):
    """Who asks, the most urgent first."""

    MEMBER = 0, "Someone with an account or a token"
    WATCHER = 1, "A page that is open in a browser"
    PASSER_BY = 2, "Anyone else, such as a crawler"


class JobQuerySet(models.QuerySet["Job"]):
    def waiting(self) -> "JobQuerySet":
        """In the order in which they are done."""
        return self.filter(failed_at=None).order_by("rank", "asked_at", "pk")

    def in_line(self, *, of_members: bool) -> "JobQuerySet":
        """Members have a line of their own, so they never wait for the end of a crawler's job."""
        waiting = self.waiting()
        return waiting.filter(rank=Rank.MEMBER) if of_members else waiting.exclude(rank=Rank.MEMBER)


class Job(models.Model):
    """A call of a function that stores its own result. The row goes when that has succeeded."""

    class Failure(models.TextChoices):
        SOURCE = "source"
        INPUT = "input"
        FAULT = "fault"

    key = models.CharField(max_length=64, unique=True, help_text="A digest of the call.")
    function = models.CharField(max_length=200)
    arguments = models.TextField(help_text="JSON, as text since PostgreSQL's own refuses some strings.")
    rank = models.PositiveSmallIntegerField(choices=Rank)
    asked_at = models.DateTimeField()
    tries = models.PositiveSmallIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)
    failure = models.CharField(max_length=10, choices=Failure, blank=True)
    message = models.TextField(blank=True)
    told = models.BooleanField(default=False, help_text="Of its failure. The next to ask has it retried.")

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return self.function

    def count_ahead(self) -> int:
        """The one that has been begun ends first, whatever its rank."""
        ahead = Q(tries__gt=0) | Q(rank__lt=self.rank) | Q(rank=self.rank, asked_at__lt=self.asked_at)
        line = Job.objects.in_line(of_members=self.rank == Rank.MEMBER)
        return 0 if self.tries else line.filter(ahead).count()
