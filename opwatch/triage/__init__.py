"""`opwatch triage`. An author runs it before each push, so it starts without the server's libraries."""

import opcheck.aliases  # noqa: F401
