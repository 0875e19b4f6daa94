"""The repository with which `opwatch serve --watch` starts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from django.conf import settings
from django.db import close_old_connections
from django.urls import reverse

from changes.sources import Source
from dashboard.ingest.settings_file import read_ops_file, read_settings
from dashboard.ingest.updating import ingest
from dashboard.insights.queries.readiness import readiness
from dashboard.judging.requests import check_change
from dashboard.models import Runner
from opcheck.core.verdict import Verdict
from opwatch.advice import pasteable
from opwatch.management.base import shown_progress
from opwatch.management.commands.ingest import repository_for


class Watched:
    def __init__(self, typed: str, config: Path | None) -> None:
        self.repository = repository_for(Source.parse(typed, settings.OPWATCH_GITHUB_URL), None)
        edits = {}
        if config:
            edits["overrides"], edits["adapter"] = read_settings(config)
            edits["ops_file"] = read_ops_file(config, edits["overrides"])
        for key, value in edits.items():
            setattr(self.repository, key, value)
        with shown_progress() as progress:
            branch = ingest(self.repository, None, progress, edited=["source", *edits])
        self._newest = branch.placements.latest("position").change
        self._told: set[str] = set()
        self._is_settled = False

    def check_newest(self, runners: Sequence[Runner]) -> None:
        """Again if it had no answer: these runners or these settings may be the ones that it lacked."""
        if not self._newest.checks.exists():
            check_change(self._newest)
        elif self._newest.checks.filter(verdict=Verdict.INCONCLUSIVE).exists():
            check_change(self._newest, asked_by="opwatch serve", runners=runners)

    def warnings(self, url: str) -> Iterator[str]:
        """Each once, until its first run has ended and shown what only a run can."""
        if self._is_settled:
            return
        close_old_connections()
        is_pending = self._newest.checks.filter(verdict=Verdict.PENDING).exists()
        found = readiness(self.repository)
        self._is_settled = not is_pending and bool(found.tried or found.lacks)
        for lack in map(pasteable, found.lacks):
            if lack not in self._told:
                self._told.add(lack)
                page = reverse("setup", args=[self.repository.name])
                yield f"{self.repository} is not set up. {lack} See {url}{page}"
