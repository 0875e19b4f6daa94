"""The lineage of a stored change."""

from changes.lineage.lineages import Lineage
from dashboard.models import Change


def lineage_of(change: Change) -> Lineage:
    return Lineage()
