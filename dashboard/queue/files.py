"""A run's files, as the server hands them to its runner."""

from collections.abc import Collection

from django.conf import settings
from django.db import transaction

from changes import trees
from changes.git import Git, GitError
from changes.sources import Source
from changes.submodules import Allowed, origin_of
from dashboard.models import MissingSubmodule, Repository, Run


def listing(repository: Repository, tree: str, made_in: Git | None = None) -> bytes:
    """Notes the submodules that it lacks, for the verdict."""
    files = trees.files_of(repository.git, tree, _allowed(repository), made_in)
    noted = MissingSubmodule.objects.filter(repository=repository, tree=tree)
    if files.lacking or noted.exists():
        with transaction.atomic():
            noted.delete()
            MissingSubmodule.objects.bulk_create(
                MissingSubmodule(repository=repository, tree=tree, path=each.path, why=each.why)
                for each in files.lacking
            )
    return files.listing


def blobs(repository: Repository, tree: str, wanted: Collection[str], made_in: Git | None = None) -> bytes:
    return trees.pack_blobs(repository.git, tree, wanted, _allowed(repository), made_in)


def may_come_back(run: Run) -> bool:
    """After its files could not be read. False where the source is there, and lacks part of this commit."""
    try:
        git = run.commit.repository.git
        git("rev-parse", "--git-dir")
    except GitError:
        return True
    try:
        for commit in filter(None, (run.commit, run.against)):
            trees.listing(git, commit.tree)
    except GitError:
        return False
    return True


def _allowed(repository: Repository) -> Allowed:
    places = repository.config.submodules_from
    origin = origin_of(Source(repository.source), repository.git) if places else repository.source
    return Allowed(places, origin, settings.OPWATCH_HOME / "mirrors")
