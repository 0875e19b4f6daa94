"""The repositories that the App is installed on, and how far each has come here."""

from dataclasses import dataclass
from itertools import chain, count

from django.db import transaction

from bot.connecting import names
from bot.github import accounts
from bot.github.client import DescribedRepo
from bot.models import Link
from changes.sources import Source
from dashboard.models import Repository


@dataclass(frozen=True)
class Offer:
    repo: DescribedRepo
    repository: Repository | None
    link: Link | None


def offers() -> list[Offer]:
    """Those that are watched come first."""
    links = list(Link.objects.select_related("repository"))
    by_id = {each.github_id: each for each in links}
    by_name = {each.full_name.lower(): each for each in links}
    unlinked = Repository.objects.exclude(pk__in=[each.repository_id for each in links])
    ingested = {names.full_name(each.source).lower(): each for each in unlinked}
    found = []
    for repo in accounts.repositories():
        link = by_id.get(repo.id) or by_name.get(repo.full_name.lower())
        found.append(Offer(repo, link.repository if link else ingested.get(repo.full_name.lower()), link))
    return sorted(found, key=lambda each: (each.repository is None, each.repo.full_name.lower()))


@transaction.atomic
def add_repository(repo: DescribedRepo) -> Repository:
    source = Source(names.clone_url(repo.full_name))
    stem = source.default_name[:90] or "repository"
    taken = set(Repository.objects.values_list("name", flat=True))
    name = next(each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in taken)
    repository = Repository.objects.create(name=name, source=source.location, private=repo.private)
    if repo.default_branch:
        repository.branches.create(name=repo.default_branch)
    return repository
