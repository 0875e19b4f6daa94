"""Nobody is blamed for what a missing submodule may have caused."""

import re

from dashboard.models import Change, Diff, MissingSubmodule
from opcheck.core.report import Report
from opcheck.core.verdict import Comparison, Move

_NOT_FOUND = re.compile(r"ImportError|NotFoundError|No such file|module '[^']*' has no attribute")


def missing_from(change: Change) -> list[MissingSubmodule]:
    return list(MissingSubmodule.objects.filter(repository=change.repository_id, tree=change.head.tree))


def obstacle(change: Change, head: Report, comparison: Comparison) -> str:
    """One that the change adds or moves, or any if the head fails for want of a module or a file."""
    if not (missing := missing_from(change)):
        return ""
    files = Diff.objects.filter(change=change).values_list("files", flat=True).first() or []
    moved = tuple(f"{file['path']}/" for file in files if file.get("submodule"))
    if own := [each for each in missing if f"{each.path}/".startswith(moved)]:
        return str(own[0])
    regressed = (case.after.message for case in comparison.cases if case.move is Move.REGRESSED)
    return str(missing[0]) if any(map(_NOT_FOUND.search, (head.import_error, *regressed))) else ""
