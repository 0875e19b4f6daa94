"""What a change is: git access, pull requests from history, and diffs."""

import opcheck.aliases  # noqa: F401
