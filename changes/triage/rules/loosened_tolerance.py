"""A comparison that a test already made now allows a larger error."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from changes.triage.change import Change, File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.sightings import unmatched
from changes.triage.source import Language
from changes.triage.tolerances import HINT, Check, Tolerance, checks_in
from changes.triage.wording import quoted

RULE = "loosened-tolerance"


def find(change: Change) -> Iterator[Finding]:
    for file in change.files:
        edited = file.is_test and file.status in "MR" and file.language is not Language.CMAKE
        if edited and HINT.search(file.added + file.removed):
            for old, new in _pairs(file):
                if looser := next(_loosened(old, new), None):
                    yield _finding(new, *looser)


def stands(finding: Finding, later: Later) -> bool:
    scope, name, loose = finding.subject.split(" ")[:3]
    if not loose:
        return True
    limit = Tolerance(name, (float(loose),), "", 0)

    def as_loose(checks: Iterator[Check]) -> int:
        stated = (
            each for check in checks if check.statement.scope == scope for each in check.tolerances.values()
        )
        return sum(each.name == name and not limit.exceeds(each) for each in stated)

    now = sum(as_loose(checks_in(source)) for source in later.homes(finding, scope))
    return now >= max(1, as_loose(checks_in(later.original(finding))))


def _pairs(file: File) -> Iterator[tuple[Check, Check]]:
    """Each edited check with the one that it was. Where that is in doubt, with none."""
    old, new = unmatched(
        checks_in(file.old),
        checks_in(file.new),
        lambda check: (check.statement.scope, check.rest, check.setting),
        lambda check: (check.statement.scope, check.operands, check.setting),
    )
    keys: list[Callable[[Check], Hashable]] = [
        lambda check: check.rest,
        lambda check: check.operands,
        lambda check: (
            tuple(sorted(check.tolerances)),
            check.rest.split()[:3] == [] or tuple(check.rest.split()[:2]),
        ),
    ]
    for key in keys:
        groups: dict[Hashable, tuple[list[Check], list[Check]]] = defaultdict(lambda: ([], []))
        for side, checks in enumerate((old, new)):
            for check in checks:
                groups[check.statement.scope, key(check)][side].append(check)
        old, new = [], []
        for before, after in groups.values():
            if len(before) == len(after):
                yield from zip(before, after, strict=True)
            else:
                old += before
                new += after


def _loosened(old: Check, new: Check) -> Iterator[tuple[Tolerance, Tolerance]]:
    for name, after in new.tolerances.items():
        before = old.tolerances.get(name)
        if before and (before.written or after.written or "close" in new.rest) and after.exceeds(before):
            yield before, after


def _finding(check: Check, before: Tolerance, after: Tolerance) -> Finding:
    was, now = (quoted(each.written or f"{each.values[0]:g}") for each in (before, after))
    name, scope = quoted(after.name), check.statement.scope
    loosest = (min if after.name in ("places", "decimal") else max)(after.values, default="")
    return Finding(
        RULE,
        check.source.path,
        check.source.line_at(after.offset),
        f"{name} is loosened from {'' if before.written else 'the default '}{was} to {now}. "
        "Find why the error grew, or say why that is expected.",
        f"{name} 从{'' if before.written else '默认的'} {was} 放宽到 {now}。请查明误差变大的原因，或说明这是预期的。",
        f"{scope} {after.name[:60]} {loosest} {re.sub(' ', '', check.operands)[:150]}",
        62,
    )
