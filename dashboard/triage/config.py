"""The `[triage]` table of a repository's settings."""

from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from changes.triage.rules import RULES


class Triage(BaseModel, frozen=True, extra="forbid"):
    rules: dict[str, bool] = {}
    """Turns a rule on or off."""
    apply_labels: bool = False
    """Put the suggested labels on pull requests on GitHub."""
    areas: dict[Annotated[str, Field(pattern=r"^\w[\w .+-]{0,39}$")], list[str]] = {}
    """CODEOWNERS patterns by area. Other paths get an area from their folders."""
    gates: list[str] = []
    """Patterns for the names of CI checks that wait for a person's approval."""

    @field_validator("rules")
    @classmethod
    def _known_rules(cls, rules: dict[str, bool]) -> dict[str, bool]:
        if unknown := sorted(rules.keys() - RULES.keys()):
            raise ValueError(f"no rule {unknown[0]!r}: choose from {', '.join(RULES)}")
        return rules

    @property
    def rules_on(self) -> list[str]:
        return [name for name, rule in RULES.items() if self.rules.get(name, rule.default)]
