"""Which tiers a variant runs on every change, and which once a night."""

from dashboard.judging.platforms import tiers_offered
from dashboard.models import Repository
from opcheck.core.selection import Tier


def routine(repository: Repository, variant: str) -> list[Tier]:
    offered = tiers_offered(repository.recipes[variant].backend)
    return repository.config.variants[variant].routine_tiers(variant, offered)


def nightly(repository: Repository, variant: str) -> list[Tier]:
    """For a variant that the settings no longer have, the full tier, which is never routine."""
    if variant not in repository.recipes:
        return [Tier.FULL]
    offered = tiers_offered(repository.recipes[variant].backend)
    return repository.config.variants[variant].nightly_tiers(variant, offered)
