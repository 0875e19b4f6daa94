"""The names of the suite's ops, without loading the suite."""

from pathlib import Path

from opcheck.registry.blobs import Blobs, digest_of_sources


def suite_names(blobs: Blobs) -> list[str]:
    """NumPy takes longer to import than most changes take to scan, so the names are kept with the scan."""
    return blobs.keep(_names, digest_of_sources(Path(__file__).parents[1] / "ops"))


def _names() -> list[str]:
    from opcheck.ops import OPS

    return [op.name for op in OPS]
