"""The `[triage]` table of a repository's settings."""

from pydantic import BaseModel


class Triage(BaseModel, frozen=True, extra="forbid"):
    rules: dict[str, bool] = {}
    """Turns a rule on or off."""
