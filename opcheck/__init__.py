"""Holds a framework's operators against reference results."""

import opcheck.aliases  # noqa: F401
