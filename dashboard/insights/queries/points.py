"""The commit that a page is about."""

import re
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q

from changes.git import GitError
from dashboard.models import Change, Placement, Repository


@dataclass(frozen=True)
class Point:
    """The head of `change`. An open PR's stands on the branch where its base does."""

    change: Change
    place: Placement | None
    forked: bool = False
    """A tag on no watched branch was asked for, and this is where its line left the first."""

    @property
    def sha(self) -> str:
        return self.change.head.sha

    @property
    def landed(self) -> Placement | None:
        """Its place, if that is its own."""
        return self.place if self.place and self.place.change_id == self.change.pk else None

    def so_far(self, change: str = "") -> Q:
        """A filter for this change and those before it. `change` is the lookup that leads to one."""
        path = f"{change}__" if change else ""
        itself = Q(**{f"{path}pk": self.change.pk})
        if self.place is None:
            return itself
        # Asked of each row, so that the database does not begin with the whole branch.
        earlier = Placement.objects.filter(
            change=OuterRef(f"{path}pk"), branch=self.place.branch_id, position__lte=self.place.position
        )
        return itself | Q(Exists(earlier))


def find_point(repository: Repository, typed: str) -> Point | None:
    """From a branch, a tag, a PR's number or a sha. Nothing typed means the first branch."""
    typed = typed.strip()
    changes = Change.objects.select_related("head", "pull_request").order_by("id")
    branches = [each for each in repository.branches.all() if typed in ("", each.name)]
    if branches:
        change = changes.filter(
            placements__branch=branches[0], placements__position=branches[0].length - 1
        ).last()
    elif number := re.fullmatch(r"#(\d{1,9})|(\d{1,6})", typed):
        change = changes.filter(
            pull_request__in=repository.pull_requests.filter(number=int(number[1] or number[2]))
        ).last()
    elif re.fullmatch("[0-9a-f]{7,64}", sha := typed.lower()):
        change = changes.filter(head__in=repository.commits.filter(sha__gte=sha, sha__lt=f"{sha}g")).last()
    else:
        change = None
    forked = False
    if change is None and (tagged := _tagged(repository, typed)):
        change = changes.filter(head__in=repository.commits.filter(sha=tagged)).last()
        trunk = repository.branches.first()
        if change is None and trunk and (fork := repository.git.merge_base(tagged, trunk.tip)):
            change = changes.filter(head__in=repository.commits.filter(sha=fork)).last()
            forked = True
    if change is None:
        return None
    change.repository = repository
    placements = Placement.objects.filter(branch__in=branches or repository.branches.all()).order_by("branch")
    placements = placements.select_related("branch")
    on_base = placements.filter(
        change__in=Change.objects.filter(head__in=repository.commits.filter(sha=change.base))
    )
    if place := placements.filter(change=change).first() or on_base.first():
        place.branch.repository = repository
    return Point(change, place, forked)


def tags_of(repository: Repository, most: int) -> list[str]:
    """The newest first. None where the source cannot be read."""
    listing = ("for-each-ref", "--sort=-version:refname", f"--count={most}", "--format=%(refname:strip=2)")
    try:
        return repository.git.words(*listing, "refs/tags")
    except GitError:
        return []


def _tagged(repository: Repository, name: str) -> str | None:
    try:
        return (
            repository.git.resolve(f"refs/tags/{name}") if re.fullmatch(r"\w[\w./+-]{0,199}", name) else None
        )
    except GitError:
        return None
