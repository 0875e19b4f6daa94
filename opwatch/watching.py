"""The repository with which `opwatch serve --watch` starts."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, close_old_connections
from django.urls import reverse

from changes.sources import Source
from dashboard.ingest.settings_file import texts_to_store
from dashboard.ingest.updating import ingest
from dashboard.insights.queries.readiness import readiness
from dashboard.judging.requests import check_change
from dashboard.lacks import Lack, headline
from dashboard.models import Runner
from opcheck.core.verdict import Verdict
from opwatch.advice import pasteable
from opwatch.management.base import shown_progress
from opwatch.management.commands.ingest import repository_for


class Watched:
    def __init__(self, typed: str, config: Path | None) -> None:
        self.repository = repository_for(Source.parse(typed, settings.OPWATCH_GITHUB_URL), None)
        edits = texts_to_store(config) if config else {}
        for key, value in edits.items():
            setattr(self.repository, key, value)
        with shown_progress() as progress:
            branch = ingest(self.repository, None, progress, edited=["source", *edits])
        self._newest = branch.placements.latest("position").change
        self._told: set[Lack] = set()
        self._is_settled = False

    def check_newest(self, runners: Sequence[Runner]) -> None:
        """Ahead of any backlog, and again if it had no answer: these runners may have what it lacked."""
        if not self._newest.checks.exists():
            check_change(self._newest)
        if self._newest.checks.filter(verdict__in=(Verdict.PENDING, Verdict.INCONCLUSIVE)).exists():
            check_change(self._newest, asked_by="opwatch serve", runners=runners)

    def warnings(self, url: str) -> list[str]:
        """Each once, until its first run has ended and shown what only a run can."""
        if self._is_settled:
            return []
        repository = self.repository
        try:
            close_old_connections()
            is_pending = self._newest.checks.filter(verdict=Verdict.PENDING).exists()
            found = [each for each in readiness(repository).lacks if each not in self._told]
        except DatabaseError:  # which the site outlives
            return []
        self._is_settled = not is_pending
        self._told.update(found)
        page = reverse("setup", args=[repository.name])
        return [
            f"{headline(repository.name, repository.config)} {pasteable(each)} See {url}{page}"
            for each in found
        ]
