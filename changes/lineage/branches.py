"""Which of a repository's branches is its trunk."""

import re
from collections.abc import Mapping

TRUNK_NAMES = ("main", "master", "develop", "trunk", "dev")
_RELEASE = re.compile(r"release|stable|maint|\blts\b|\d\.[\dx]|^[rv]\d", re.IGNORECASE)


def trunk_of(lengths: Mapping[str, int]) -> str:
    """Judged by names and then by length, so that the order in which branches were added does not matter."""
    return max(
        lengths,
        key=lambda name: (name in TRUNK_NAMES, not looks_like_release(name), lengths[name], name),
        default="",
    )


def looks_like_release(name: str) -> bool:
    return _RELEASE.search(name) is not None
