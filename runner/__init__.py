"""A runner host: claims runs over HTTP, gets the framework and runs opcheck on it."""

import opcheck.aliases  # noqa: F401
