from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from django.conf import settings
from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from changes.git import Git
from changes.sources import Source
from dashboard.config import PRESETS, Config, load_config
from runner.protocol import Recipe

validate_name = RegexValidator(
    r"\A\w[\w.+-]{0,99}\Z",
    "A name has up to 100 letters, digits and . + - _, and starts with a letter or digit.",
)


def sample_folder() -> Path:
    folder: Path = settings.OPWATCH_HOME / "sample"
    return folder


_stored_config = lru_cache(maxsize=64)(load_config)


class RepositoryQuerySet(models.QuerySet["Repository"]):
    def visible_to(self, user: AbstractBaseUser | AnonymousUser) -> Self:
        return self.all() if user.is_authenticated else self.filter(private=False)

    def keep_private(self) -> None:
        """Their sources are not open to everyone."""
        if (shown := self.filter(private=False, public_on_purpose=False)).exists():
            shown.update(private=True)


class Repository(models.Model):
    name = models.CharField(max_length=100, unique=True, validators=[validate_name])
    source = models.CharField(
        max_length=2000, help_text="A clone's path on the server, a git URL, or owner/name."
    )
    preset = models.CharField(
        max_length=20,
        choices=[(name, name) for name in PRESETS],
        blank=True,
        help_text="Leave it empty to have it recognised from the files.",
    )
    overrides = models.TextField(blank=True, help_text="TOML, laid over the preset.")
    adapter = models.TextField(blank=True, help_text="Python. Takes the place of the preset's target.")
    ops_file = models.TextField(
        "op file",
        blank=True,
        default="",
        db_default="",
        help_text="Python. Your own ops, in a list named OPS.",
    )
    private = models.BooleanField(default=False, help_text="Reading it needs a login.")
    public_on_purpose = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="An admin has undone “private”."
    )
    watched = models.BooleanField(default=True, help_text="Fetch it on a schedule, and run what is new.")
    records_by_default = models.BooleanField(
        default=True,
        db_default=False,
        editable=False,
        help_text="It was added by a release that records calls.",
    )
    precise_rules_only = models.BooleanField(
        default=True,
        db_default=False,
        editable=False,
        help_text="It was added by a release that leaves imprecise triage rules off by default.",
    )
    fetched_at = models.DateTimeField(null=True, editable=False)
    fetch_error = models.TextField(blank=True, editable=False)

    objects = RepositoryQuerySet.as_manager()

    class Meta:
        ordering = ("name",)
        verbose_name_plural = "repositories"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("changes", args=[self.name])

    @property
    def is_sample(self) -> bool:
        """It is the one that Opwatch generated. Any repository may have that preset, or that name."""
        return self.source == str(sample_folder())

    @cached_property
    def config(self) -> Config:
        config = _stored_config(self.preset or "custom", self.overrides, any_ops=True)
        triage = config.triage.with_precise_defaults() if self.precise_rules_only else config.triage
        return config.model_copy(update={"triage": triage})

    def deadline(self) -> datetime:
        """For results that are asked for now."""
        return timezone.now() + timedelta(hours=self.config.deadline_hours)

    @property
    def recipes(self) -> dict[str, Recipe]:
        """By variant name."""
        return self.config.recipes(self.adapter, self.ops_file)

    def record_from(self, recipe: Recipe) -> str:
        """Empty where a variant with this recipe runs no recorded calls."""
        return self.config.record_from(recipe, by_default=self.records_by_default)

    @property
    def git(self) -> Git:
        return Source(self.source).open(settings.OPWATCH_HOME / "mirrors")

    @property
    def github_url(self) -> str:
        """Empty for a repository from anywhere else."""
        url = str(Source(self.source)).removesuffix(".git")
        return url if url.startswith(f"{settings.OPWATCH_GITHUB_URL.rstrip('/')}/") else ""


class Branch(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="branches")
    name = models.CharField(max_length=255)
    tip = models.CharField(max_length=64, blank=True, editable=False)
    length = models.PositiveIntegerField(default=0, editable=False)
    commit_count = models.PositiveIntegerField(default=0, editable=False)
    shallow = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ("id",)
        verbose_name_plural = "branches"
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="one_branch_per_name")]

    def __str__(self) -> str:
        return self.name
