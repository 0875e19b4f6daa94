"""The `[triage]` table of a repository's settings."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field

from changes.triage.rules import RULES, rules_in_force


def _known_rule(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"no rule {name!r}: choose from {', '.join(RULES)}")
    return name


class Triage(BaseModel, frozen=True, extra="forbid"):
    rules: dict[Annotated[str, AfterValidator(_known_rule)], bool] = {}
    """Turns a rule on or off."""
    apply_labels: bool = False
    """Put the suggested labels on pull requests on GitHub."""
    areas: dict[Annotated[str, Field(pattern=r"^\w[\w .+-]{0,39}$")], list[str]] = {}
    """CODEOWNERS patterns by area. Other paths get an area from their folders."""
    gates: list[str] = []
    """Patterns for the names of CI checks that wait for a person's approval."""

    @property
    def rules_on(self) -> list[str]:
        return [name for name, is_on in rules_in_force(self.rules).items() if is_on]

    def with_precise_defaults(self) -> Self:
        """As a new repository has it: an imprecise rule is off unless `rules` turns it on."""
        return self.model_copy(update={"rules": rules_in_force(self.rules, precise_only=True)})
