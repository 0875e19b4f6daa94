"""The commit that a page is about."""

import re
from dataclasses import dataclass

from django.db.models import Q

from dashboard.models import Change, Placement, Repository


@dataclass(frozen=True)
class Point:
    """The head of `change`. An open PR's stands on the branch where its base does."""

    change: Change
    place: Placement | None

    @property
    def sha(self) -> str:
        return self.change.head.sha

    def so_far(self, change: str = "") -> Q:
        """A filter for this change and those before it. `change` is the lookup that leads to one."""
        path = f"{change}__" if change else ""
        itself = Q(**{f"{path}pk": self.change.pk})
        if self.place is None:
            return itself
        earlier = Placement.objects.filter(branch=self.place.branch_id, position__lte=self.place.position)
        return itself | Q(**{f"{path}pk__in": earlier.values("change")})


def find_point(repository: Repository, typed: str) -> Point | None:
    """From a branch, a PR's number or a sha. Nothing typed means the first branch."""
    typed = typed.strip()
    changes = repository.changes.select_related("head", "pull_request").order_by("id")
    branches = [each for each in repository.branches.all() if typed in ("", each.name)]
    if branches:
        change = changes.filter(
            placements__branch=branches[0], placements__position=branches[0].length - 1
        ).last()
    elif number := re.fullmatch(r"#(\d{1,9})|(\d{1,6})", typed):
        change = changes.filter(pull_request__number=int(number[1] or number[2])).last()
    elif re.fullmatch("[0-9a-f]{7,64}", sha := typed.lower()):
        change = changes.filter(head__in=repository.commits.filter(sha__gte=sha, sha__lt=f"{sha}g")).last()
    else:
        change = None
    if change is None:
        return None
    change.repository = repository
    placements = Placement.objects.filter(branch__in=branches or repository.branches.all()).order_by("branch")
    placements = placements.select_related("branch")
    on_base = placements.filter(change__in=repository.changes.filter(head__sha=change.base))
    return Point(change, placements.filter(change=change).first() or on_base.first())
