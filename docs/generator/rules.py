"""The rules that make findings."""

from collections.abc import Iterator

from changes.triage.rules import RULES, rules_in_force
from docs.generator.markdown import docstring


def blocks() -> Iterator[str]:
    yield "# Rules"
    yield "Each makes [findings](../triage.md#findings). The settings' `[triage.rules]` turns one on or off."
    for name, is_on in rules_in_force({}, precise_only=True).items():
        yield from (f"## {name}", docstring(RULES[name].logic))
        if not is_on:
            yield "It is off for new repositories." if RULES[name].default else "It is off by default."
