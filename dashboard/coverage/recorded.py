"""The stored recordings, as ties between APIs and ops."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import chain

from dashboard.judging.recordings import latest
from dashboard.models import Check, Recording, Repository
from opcheck.registry.recorded import RecordedApis


def replayed_by(checks: Iterable[Check]) -> RecordedApis:
    """Those of each variant's first check that has any."""
    replaying = [check for check in checks if check.setup.recipe.calls]
    return _apis(frozenset({each.variant: each.setup.recipe.calls for each in reversed(replaying)}.values()))


def latest_of(repository: Repository) -> RecordedApis:
    """Those that a check would replay now."""
    recordings = (latest(repository, recipe) for recipe in repository.recipes.values())
    return _apis(frozenset(each.digest for each in recordings if each))


@lru_cache(maxsize=8)
def _apis(digests: Collection[str]) -> RecordedApis:
    """A digest names the same calls in every repository."""
    stored = (Recording.objects.filter(digest=digest).last() for digest in digests)
    return RecordedApis(chain.from_iterable(each.calls for each in stored if each))
