"""Bringing a repository up to date with its source."""

import fcntl
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from changes.git import Git, GitError, NoRoom
from changes.sources import Source
from changes.trees import has_path
from dashboard import disk
from dashboard.ingest.storing import store_survey
from dashboard.ingest.survey import Progress, survey_branch
from dashboard.judging.requests import check_change
from dashboard.judging.settings_changes import follow_settings
from dashboard.models import Branch, Change, Repository
from dashboard.signals import branch_updated
from opcheck.core.errors import BadInput
from runner.locks import try_lock

_LANDMARKS = {"tinygrad": "tinygrad/tensor.py", "paddle": "python/paddle", "pytorch": "torch/csrc"}


def quietly(_doing: str, _done: int, _total: int) -> None:
    pass


def ingest(
    repository: Repository, branch_name: str | None, progress: Progress = quietly, edited: Sequence[str] = ()
) -> Branch:
    """Read a branch, by default the source's own, and queue what is new on it.

    All is stored or nothing is: the repository if it is new, else its `edited` fields.
    An empty preset is recognised from the files.
    """
    source, mirrors = Source(repository.source), settings.OPWATCH_HOME / "mirrors"
    progress("Fetching", 0, 0)
    if repository.fetched_at and source.is_remote and source.mirror(mirrors).exists():
        name, _ = source.fetch(branch_name, mirrors)  # nobody waits for the network
        with _only_reader(source):
            return _store(repository, name, source.fetched_tip(name, mirrors), progress, edited)
    with _only_reader(source):
        name, tip = source.fetch(branch_name, mirrors)
        if not (repository.private or repository.public_on_purpose) and source.needs_credentials():
            repository.private, edited = True, [*edited, "private"]
        return _store(repository, name, tip, progress, edited)


def fetch_branches(repository: Repository, *, wait: bool = False) -> None:
    """The scheduled update. Trouble is recorded for the pages, and holds up no other branch."""
    with _lock_file(Source(repository.source), ".updating") as lock:
        if wait:
            fcntl.flock(lock, fcntl.LOCK_EX)
        elif not try_lock(lock):
            return
        errors = []
        names: list[str | None] = [branch.name for branch in repository.branches.all()]
        for name in names or [None]:
            try:
                ingest(repository, name)
            except (GitError, BadInput) as error:
                errors.append(str(error))
            except NoRoom:  # or an upload would be told that its commit does not exist
                Repository.objects.filter(pk=repository.pk).update(fetch_error=disk.FULL)
                raise
        if errors:
            Repository.objects.filter(pk=repository.pk).update(fetch_error="\n".join(dict.fromkeys(errors)))


def _store(repository: Repository, name: str, tip: str, progress: Progress, edited: Sequence[str]) -> Branch:
    if len(name) > 255:
        raise BadInput("a branch's name may have up to 255 characters")
    git = repository.git
    branch = Branch.objects.filter(repository__name=repository.name, name=name).first() or Branch(name=name)
    branch.repository = repository
    survey = survey_branch(git, branch, tip, progress)

    repository.fetched_at, repository.fetch_error = timezone.now(), ""
    fields = ["fetched_at", "fetch_error", *edited]
    if not repository.preset:
        repository.preset = recognise_preset(git, tip)
        fields.append("preset")
    with transaction.atomic():
        repository.save(update_fields=fields if repository.pk else None)
        if branch.pk is None:
            branch.save()
        news = store_survey(branch, survey, progress)[survey.old :]
        if survey.known:  # a proposal that is merged as it stands keeps its row, and has been reviewed
            Change.objects.filter(placements__branch=branch, needs_sandbox=True).update(needs_sandbox=False)
        follow_settings(repository)
        _check_news(repository, news)
        if survey.changes:
            transaction.on_commit(lambda: branch_updated.send(Branch, branch=branch, news=news), robust=True)
    return branch


def _check_news(repository: Repository, change_ids: list[int]) -> None:
    left_out = max(0, len(change_ids) - repository.config.catch_up)
    Change.objects.filter(pk__in=change_ids[:left_out]).update(not_run=Change.NotRun.TOO_MANY)
    changes = repository.changes.in_bulk(change_ids[left_out:])
    for pk in change_ids[left_out:]:
        check_change(changes[pk])


def recognise_preset(git: Git, tip: str) -> str:
    return next((preset for preset, path in _LANDMARKS.items() if has_path(git, tip, path)), "custom")


@contextmanager
def _only_reader(source: Source) -> Iterator[None]:
    """One process reads a source at a time. A mirror that no repository came of is removed."""
    mirror = source.mirror(settings.OPWATCH_HOME / "mirrors")
    with _lock_file(source, ".lock") as lock:  # retention reads the last use from its time
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            if mirror.exists() and not Repository.objects.filter(source=source.location).exists():
                shutil.rmtree(mirror)


def _lock_file(source: Source, suffix: str) -> IO[str]:
    mirror = source.mirror(settings.OPWATCH_HOME / "mirrors")
    mirror.parent.mkdir(parents=True, exist_ok=True)
    return mirror.with_suffix(suffix).open("w")
