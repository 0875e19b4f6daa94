import gc
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError

from changes.sources import Source
from dashboard.config import PRESETS
from dashboard.config_checks import check_modes
from dashboard.ingest.settings_file import texts_to_store
from dashboard.ingest.updating import ingest
from dashboard.lacks import headline, in_settings
from dashboard.models import Repository
from dashboard.models.repositories import validate_name
from opcheck.core.errors import BadInput
from opwatch.advice import pasteable
from opwatch.management.base import OpwatchCommand, migrate, shown_progress


class Command(OpwatchCommand):
    help = "Add or update a repository. Old history is stored, and not run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", help="a clone's path, a git URL, or owner/name")
        parser.add_argument("--name", help="its name in Opwatch (default: the source's last part)")
        parser.add_argument(
            "--branch", help="a branch to watch (default: the one watched, or the source's own)"
        )
        parser.add_argument(
            "--preset", type=str.lower, choices=PRESETS, help="default: recognised from the files"
        )
        parser.add_argument("--config", type=Path, metavar="FILE", help="TOML to lay over the preset")
        readers = parser.add_mutually_exclusive_group()
        readers.add_argument("--private", action="store_true", help="make reading it need a login")
        readers.add_argument(
            "--public", action="store_true", help="show it to all, even if its source is private"
        )
        parser.add_argument("--json", action="store_true", help="print the counts as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        source = Source.parse(options["source"], settings.OPWATCH_GITHUB_URL)
        edits = {"preset": options["preset"]} if options["preset"] else {}
        if options["private"] or options["public"]:
            edits |= {"private": options["private"], "public_on_purpose": options["public"]}
        if options["config"]:
            edits |= texts_to_store(options["config"])
        migrate()
        gc.set_threshold(100_000)  # a history is a million objects that live to the end, and holds no cycles
        repository = repository_for(source, options["name"])
        for key, value in edits.items():
            setattr(repository, key, value)
        branch_name = options["branch"]
        if branch_name is None and repository.pk:
            branch_name = repository.branches.values_list("name", flat=True).first()
        with shown_progress() as progress:
            branch = ingest(repository, branch_name, progress, edited=["source", *edits])

        try:
            check_modes(repository.config, repository.overrides, repository.adapter)
        except BadInput as error:
            self.stderr.write(f"Its runs will fail: {error}")

        changes = repository.changes.filter(placements__branch=branch)
        pull_requests = changes.exclude(pull_request=None).values("pull_request").distinct().count()
        if options["json"]:
            counts = {
                "changes": branch.length,
                "pull_requests": pull_requests,
                "commits": branch.commit_count,
            }
            self.write_json({"name": repository.name, "branch": branch.name, **counts})
            return
        self.stdout.write(
            f"{repository.name} ({branch.name}, preset {repository.preset}): {branch.length:,} changes, "
            f"{pull_requests:,} pull requests, {branch.commit_count:,} commits"
        )
        for lack in in_settings(repository.config, repository.adapter):
            self.stdout.write(f"{headline(repository.name, repository.config)} {pasteable(lack)}")


def repository_for(source: Source, name: str | None) -> Repository:
    """The repository that `source` and `name` stand for; a new one is not saved."""
    if name is None and (known := Repository.objects.filter(source=source.location).first()):
        return known
    chosen = source.default_name if name is None else name
    try:
        validate_name(chosen)
    except ValidationError as error:
        raise BadInput(f"{chosen!r} cannot be the name; give another with --name. {error.message}") from None
    repository = Repository.objects.filter(name=chosen).first() or Repository(
        name=chosen, source=source.location
    )
    if repository.source != source.location:
        # A clone that was moved still holds what was read from it; another project does not.
        git = source.open(settings.OPWATCH_HOME / "mirrors")
        if not any(git.resolve(branch.tip) for branch in repository.branches.all()):
            raise BadInput(f"{chosen} already watches {Source(repository.source)}; give another --name")
        repository.source = source.location
    return repository
