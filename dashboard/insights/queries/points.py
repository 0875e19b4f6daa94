"""The commit that a page is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, Q

from changes.git import GitError
from dashboard.models import Branch, Change, Placement, Repository

TAGS, BRANCHES = "refs/tags/", "refs/heads/"
_MOST_SHAS = 5


@dataclass(frozen=True)
class Point:
    """The head of `change`. An open PR's stands on the branch where its base does."""

    change: Change
    place: Placement | None
    forked: bool = False
    """A tag on no watched branch was asked for, and this is where its line left the first."""
    name: str = ""
    """A spelling of what was typed that can mean nothing else."""
    namesakes: tuple["Point", ...] = ()
    """The other changes that it could have meant."""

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
    """From a branch, a PR's number, a sha or a tag, in that order. Nothing typed means the first branch."""
    points: dict[int, Point] = {}
    for point in _meanings(repository, typed.strip()):
        points.setdefault(point.change.pk, point)
    if not points:
        return None
    first, *others = points.values()
    return replace(first, namesakes=tuple(others))


def _meanings(repository: Repository, typed: str) -> Iterator[Point]:
    changes = Change.objects.select_related("head", "pull_request").order_by("id")
    branches = list(repository.branches.all())

    def headed_by(sha: str) -> Change | None:
        return changes.filter(head__in=repository.commits.filter(sha=sha)).last()

    for branch in [each for each in branches if typed in ("", each.name, BRANCHES + each.name)][:1]:
        if tip := changes.filter(placements__branch=branch, placements__position=branch.length - 1).last():
            yield _placed(repository, tip, [branch], BRANCHES + branch.name)
    if digits := re.fullmatch(r"#(\d{1,9})|(\d{1,6})", typed):
        number = int(digits[1] or digits[2])
        if change := changes.filter(pull_request__in=repository.pull_requests.filter(number=number)).last():
            yield _placed(repository, change, branches, f"#{number}")
    if re.fullmatch("[0-9a-f]{7,64}", start := typed.lower()):
        heads = repository.commits.filter(sha__gte=start, sha__lt=f"{start}g")
        latest: dict[str, Change] = {}
        for change in changes.filter(head__in=heads).reverse()[:_MOST_SHAS]:
            latest.setdefault(change.head.sha, change)
        yield from (_placed(repository, change, branches, sha) for sha, change in latest.items())
        if start in latest:
            return  # as for git, a whole sha is never a tag
    tag = typed.removeprefix(TAGS)
    if tagged := _tagged(repository, tag):
        if change := headed_by(tagged):
            yield _placed(repository, change, branches, TAGS + tag)
        elif (fork := _fork(repository, tagged, branches)) and (change := headed_by(fork)):
            yield replace(_placed(repository, change, branches, TAGS + tag), forked=True)


def _fork(repository: Repository, sha: str, branches: Sequence[Branch]) -> str | None:
    return repository.git.merge_base(sha, branches[0].tip) if branches else None


def _placed(repository: Repository, change: Change, branches: Sequence[Branch], name: str) -> Point:
    change.repository = repository
    placements = Placement.objects.filter(branch__in=branches).order_by("branch").select_related("branch")
    place = placements.filter(change=change).first()
    if place is None:
        bases = Change.objects.filter(head__in=repository.commits.filter(sha=change.base))
        place = placements.filter(change__in=bases).first()
    if place:
        place.branch.repository = repository
    return Point(change, place, name=name)


def tags_of(repository: Repository, most: int) -> list[str]:
    """The newest first. None where the source cannot be read."""
    listing = ("for-each-ref", "--sort=-version:refname", f"--count={most}", "--format=%(refname:strip=2)")
    try:
        return repository.git.words(*listing, "refs/tags")
    except GitError:
        return []


def _tagged(repository: Repository, name: str) -> str | None:
    try:
        return repository.git.resolve(TAGS + name) if re.fullmatch(r"\w[\w./+-]{0,199}", name) else None
    except GitError:
        return None
