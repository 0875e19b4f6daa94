"""From changes to the changes that they stem from."""

from collections.abc import Iterable

from changes.git import Git
from changes.lineage.backports import find_backports
from changes.lineage.claims import claims_of
from changes.lineage.entries import Archive, Entry, Kinship
from changes.lineage.patches import Patches
from changes.lineage.relands import find_relands
from changes.lineage.reverts import find_reverts


def trace(
    git: Git, entries: Iterable[Entry], archive: Archive, reverts: Iterable[Kinship] = ()
) -> list[Kinship]:
    """What each of `entries` backports, reverts and relands. `reverts` were found for earlier changes."""
    claims = {entry: claims_of(entry) for entry in entries}
    patches = Patches(git)
    undoing = find_reverts(claims, archive, patches)
    return [
        *find_backports(claims, archive, patches),
        *undoing,
        *find_relands(claims, [*reverts, *undoing], archive, patches),
    ]
