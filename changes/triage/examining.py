"""Runs the rules on a change."""

from collections.abc import Iterable, Mapping

from changes.git import Git
from changes.triage.findings import Finding, Untested


def examine(
    git: Git,
    base: str,
    head: str,
    *,
    description: str | None = None,
    rules: Mapping[str, bool] | None = None,
    untested: Iterable[Untested] = (),
) -> list[Finding]:
    return []


def standing(
    git: Git, findings: Iterable[Finding], found_at: str, at: str, *, untested: Iterable[Untested] | None = None
) -> list[Finding]:
    return list(findings)
