"""Runs the rules on a change, and asks them later whether what they found is still there."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from changes.git import Git, GitError
from changes.split.scratch import borrowing
from changes.triage.change import Change, read_change
from changes.triage.findings import Finding, Untested
from changes.triage.keys import told_apart
from changes.triage.later import Later, Undecidable
from changes.triage.presets import conventions_of
from changes.triage.ranking import ranked
from changes.triage.reverts import reverted
from changes.triage.rules import RULES, rules_in_force
from changes.triage.snapshot import Snapshot

_MOST_COMPARED_PATHS = 500  # they travel on git's command line


def examine(
    git: Git,
    base: str,
    head: str,
    *,
    description: str | None = None,
    rules: Mapping[str, bool] | None = None,
    untested: Iterable[Untested] = (),
    preset: str = "",
) -> list[Finding]:
    """What `head` brings to `base`, the weightiest first. `rules` turns rules on or off by name."""
    rules = rules or {}
    if unknown := sorted(set(rules) - set(RULES)):
        raise ValueError(f"no such rule: {', '.join(unknown)} (there are: {', '.join(RULES)})")
    chosen = [name for name, is_on in rules_in_force(rules).items() if is_on]
    base, head = (git.resolve(each) or each for each in (base, head))  # a diff is found by whole names
    fork = git.merge_base(base, head) or base
    conventions = conventions_of(preset)
    with borrowing(git) as scratch:
        read = partial(read_change, scratch, conventions=conventions)
        target = None if base == fork else Snapshot(scratch, base, conventions)
        change = replace(read(fork, head), target=target, description=description, untested=tuple(untested))
        found = _apply(chosen, change)
        if paths := sorted({finding.path for finding in found} - {""})[:_MOST_COMPARED_PATHS]:
            for start, end in _not_its_own(git, fork, base, head, paths):
                other = read(start, end, paths)
                theirs = {finding.key for finding in _apply({finding.rule for finding in found}, other)}
                found = [finding for finding in found if finding.key not in theirs]
    return ranked(told_apart(found))


def standing(
    git: Git,
    findings: Iterable[Finding],
    found_at: str,
    at: str,
    *,
    untested: Iterable[Untested] | None = None,
    preset: str = "",
) -> list[Finding]:
    """Those of the findings made at `found_at` that are not known to be gone at `at`."""
    findings = list(findings)
    if not findings or git.merge_base(found_at, at) in (None, at):
        return findings
    with borrowing(git) as scratch:
        cells = None if untested is None else tuple(untested)
        then, now = (Snapshot(scratch, each, conventions_of(preset)) for each in (found_at, at))
        later = Later(then, now, cells)
        return [finding for finding in findings if _stands(finding, later)]


def _apply(rules: Collection[str], change: Change) -> list[Finding]:
    return [finding for name in rules for finding in RULES[name].logic.find(change)]


def _not_its_own(
    git: Git, fork: str, base: str, head: str, paths: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Steps that the change may only repeat: the base's own, which a bad rebase copies, and each undoing."""
    if base != fork:
        yield fork, base
    for commit in reverted(git, fork, head, paths):
        if parent := git.resolve(f"{commit}^"):
            yield commit, parent


def _stands(finding: Finding, later: Later) -> bool:
    try:
        return finding.rule not in RULES or RULES[finding.rule].logic.stands(finding, later)
    except (Undecidable, GitError):
        return True
