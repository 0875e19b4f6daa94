"""Stored state and people: models, ingest, the queue of runs, pages and admin."""

import opcheck.aliases  # noqa: F401
