"""The rules. Each is the module of its name, which is imported only when the rule runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from changes.triage.findings import Finding

if TYPE_CHECKING:
    from changes.triage.change import Change
    from changes.triage.later import Later


class Logic(Protocol):
    def find(self, change: "Change") -> Iterable[Finding]: ...

    def stands(self, finding: Finding, later: "Later") -> bool:
        """True also where the rule cannot tell."""


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    default: bool = True
    precise: bool = True
    """False where docs/figures.md measures it as right less than 90% of the time, on 20 findings or more."""

    @property
    def logic(self) -> Logic:
        return import_module(f"{__name__}.{self.name.replace('-', '_')}")


RULES = {
    rule.name: rule
    for rule in (
        Rule("undocumented-parameter", "A public Python API gains a parameter that its docstring omits"),
        Rule("breaking-api", "A public Python API changes so that its callers break"),
        Rule("commented-out-code", "Code is commented out rather than removed"),
        Rule("always-on-logging", "Logging is raised to always-on"),
        Rule("debug-output", "Debug output or a breakpoint is left in"),
        Rule("loosened-tolerance", "A test's tolerance is loosened"),
        Rule("skipped-test", "A test that ran is skipped", precise=False),
        Rule("deleted-test", "A test is deleted while what it tests stays"),
        Rule("disabled-assertion", "A test's assertions are commented out, or all removed"),
        Rule("untested-kernel", "A kernel gains a dtype or a backend with no test for it", precise=False),
        Rule("narrow-index", "New GPU code computes an offset or an element count in 32 bits"),
        Rule("warp-size", "New GPU code assumes a 32-wide warp where HIP builds it too"),
        Rule("unfilled-template", "The description does not fill the repository's template", default=False),
    )
}


def rules_in_force(chosen: Mapping[str, bool], *, precise_only: bool = False) -> dict[str, bool]:
    """Whether each rule is on. `precise_only` bears on those that `chosen` does not name."""
    return {
        name: chosen.get(name, rule.default and (rule.precise or not precise_only))
        for name, rule in RULES.items()
    }
