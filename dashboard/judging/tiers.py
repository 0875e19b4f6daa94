"""Which tiers a variant runs on every change, which on the ops that it touches, and which once a night."""

from dashboard.judging.platforms import tiers_offered
from dashboard.models import Repository, Run
from dashboard.queue.reuse import holds_whole_ops
from opcheck.core.selection import Tier
from runner.protocol import Recipe

FULL_TIER_SECONDS = 8 * 3600
"""In place of the default `run_timeout`, which is meant for the quick tier."""


def routine(repository: Repository, variant: str) -> list[Tier]:
    offered = tiers_offered(repository.recipes[variant].backend)
    return repository.config.variants[variant].routine_tiers(variant, offered)


def touched(repository: Repository, variant: str) -> list[Tier]:
    offered = tiers_offered(repository.recipes[variant].backend)
    return repository.config.variants[variant].touched_tiers(variant, offered)


def nightly(repository: Repository, variant: str) -> list[Tier]:
    """For a variant that the settings no longer have, the full tier, which is never routine."""
    if variant not in repository.recipes:
        return [Tier.FULL]
    offered = tiers_offered(repository.recipes[variant].backend)
    return repository.config.variants[variant].nightly_tiers(variant, offered)


def recipe_for(run: Run) -> Recipe:
    """That of its settings. A longer limit is no part of them, so that stored runs stay usable."""
    recipe = run.setup.recipe
    if run.patience > 1:
        limits = {name: getattr(recipe, name) * run.patience for name in ("case_timeout", "run_timeout")}
        return recipe.model_copy(update=limits)
    if run.tier != Tier.FULL or not holds_whole_ops(run):
        return recipe
    variants = run.setup.repository.config.variants.items()
    alike = (
        each for name, each in variants if (each.backend or name, each.mode) == (recipe.backend, recipe.mode)
    )
    if any("run_timeout" in each.model_fields_set for each in alike):
        return recipe
    return recipe.model_copy(update={"run_timeout": FULL_TIER_SECONDS})
