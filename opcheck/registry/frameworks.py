"""Choosing how a commit is read."""

from collections.abc import Mapping, Sequence

from opcheck.registry.blobs import Blobs
from opcheck.registry.inventory import Inventory
from opcheck.registry.paddle.inventory import ROOTS, Paddle
from opcheck.registry.plain import Plain


def take_inventory(
    files: Mapping[str, str], blobs: Blobs, suite: Sequence[str], preset: str = ""
) -> Inventory:
    """A preset that names no framework leaves it to the files."""
    recognised = preset in ("", "custom") and any(path.startswith(ROOTS) for path in files)
    return (Paddle if preset == "paddle" or recognised else Plain)(files, blobs, suite)
