"""Asking the database, if there is one, whether a backport's originals regressed."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from changes.lineage.entries import Entry
from changes.lineage.family import Broken

logger = logging.getLogger(__name__)


def stored_regressions(home: Path, originals: Sequence[Entry]) -> Mapping[Entry, Broken]:
    if not (os.environ.get("OPWATCH_DATABASE_URL") or (home / "opwatch.sqlite3").exists()):
        return {}
    from django.db import DatabaseError

    from opwatch.startup import set_up_django

    set_up_django()
    from dashboard.lineage.regressions import regressions_at

    try:
        known = regressions_at([each.commit for each in originals])
    except DatabaseError as error:
        logger.warning("Known regressions are left out, as the database cannot be read: %s", error)
        return {}
    return {each: known[each.commit] for each in originals if each.commit in known}
