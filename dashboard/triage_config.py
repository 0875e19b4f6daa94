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
    """Turns rules on or off by name, as in `debug-output = false`."""
    apply_labels: bool = False
    """Put the suggested labels on open pull requests, and take off those that a push outdates. A label that a
    person added or removed is left as it is.
    """
    areas: dict[Annotated[str, Field(pattern=r"^\w[\w .+-]{0,39}$")], list[str]] = {}
    """CODEOWNERS patterns by area, as in `kernels = ["*.cu"]`. The last match wins. Any other path's area is
    its second folder, passing over `src`, `lib`, `include` and `python`.
    """
    gates: list[str] = []
    """The names of CI checks that wait for a person's approval. `*` and `?` work, in any letter case."""

    @property
    def rules_on(self) -> list[str]:
        return [name for name, is_on in rules_in_force(self.rules).items() if is_on]

    def with_precise_defaults(self) -> Self:
        """As a new repository has it: an imprecise rule is off unless `rules` turns it on."""
        return self.model_copy(update={"rules": rules_in_force(self.rules, precise_only=True)})
