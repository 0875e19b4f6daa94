"""GitHub: the client, webhooks, polling, slash commands, the comment and the check run."""

import opcheck.aliases  # noqa: F401
