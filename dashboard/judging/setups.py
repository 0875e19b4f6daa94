"""The stored form of a variant's settings."""

import hashlib

from dashboard.models import Repository, Setup
from runner.protocol import Recipe


def setup_for(repository: Repository, recipe: Recipe) -> Setup:
    # Defaults are left out, so that a setting added in a later release does not make old runs unusable.
    digest = hashlib.sha256(recipe.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    defaults = {
        "backend": "" if recipe.upload else recipe.backend,
        "settings": recipe.model_dump(mode="json"),
        "has_ops_file": bool(recipe.ops_file),
    }
    return repository.setups.get_or_create(digest=digest, defaults=defaults)[0]
