"""A comparison that a test already made now allows a larger error.

It reports a comparison or a tolerance variable that allows more than it did, or than its default. It leaves
alone the tolerances of new tests and new dtypes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from changes.triage.change import Change, File
from changes.triage.comparisons import Comparison, comparisons_in
from changes.triage.conventions import Conventions
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.sightings import unmatched
from changes.triage.source import Language, Source
from changes.triage.suites import bases_of
from changes.triage.tolerances import Tolerance
from changes.triage.wording import quoted

RULE = "loosened-tolerance"

_HINT = re.compile(r"(?i)tol(?!ist)|_err|_diff|close|almost|approx|near|less|abs|\de-\d|0\.\d|places|decimal")
_LIKENESSES: tuple[Callable[[Comparison], Hashable], ...] = (
    lambda each: each.rest,
    lambda each: each.operands,
    lambda each: (frozenset(each.tolerances), each.rest[:3]),
)


def find(change: Change) -> Iterator[Finding]:
    for file in change.files:
        edited = file.is_test and file.status in "MR" and file.language is not Language.CMAKE
        if edited and _HINT.search(file.added + file.removed):
            for old, new in _pairs(file, change.head.conventions):
                for name, after in new.tolerances.items():
                    before = old.tolerances.get(name)
                    # Two functions' defaults differ without anyone meaning them to.
                    meant = before and (old.is_exact or not (before.is_default and after.is_default))
                    if before and meant and after.exceeds(before) and not _only_renames(old, new):
                        yield _finding(file.new, new, before, after, was_exact=old.is_exact)
                        break


def stands(finding: Finding, later: Later) -> bool:
    scope, name, _, written = finding.subject.split(" ", 3)
    loose = Tolerance(name, written)

    def as_loose(source: Source) -> int:
        comparisons = comparisons_in(source, later.now.conventions)
        stated = (each.tolerances.get(name) for each in comparisons if each.scope == scope)
        return sum(1 for each in stated if each and not loose.exceeds(each))

    return sum(map(as_loose, later.homes(finding, scope))) >= max(1, as_loose(later.original(finding)))


def _pairs(file: File, conventions: Conventions) -> Iterator[tuple[Comparison, Comparison]]:
    """Each edited comparison with the one that it was. Where that is in doubt, with none."""
    known = comparisons_in(file.old, conventions)
    old, new = unmatched(
        known,
        comparisons_in(file.new, conventions),
        lambda each: (each.scope, each.rest, each.setting),
        lambda each: (each.scope, each.operands, each.setting),
    )
    for likeness in _LIKENESSES:
        groups: dict[Hashable, tuple[list[Comparison], list[Comparison]]] = defaultdict(lambda: ([], []))
        for side, comparisons in enumerate((old, new)):
            for each in comparisons:
                groups[each.scope, likeness(each)][side].append(each)
        old, new = [], []
        for before, after in groups.values():
            if len(before) == len(after):
                yield from zip(before, after, strict=True)
            else:
                old += before
                new += after
    yield from _overrides(file.old, known, new)


def _overrides(
    source: Source, known: list[Comparison], new: list[Comparison]
) -> Iterator[tuple[Comparison, Comparison]]:
    """An old class that now sets an attribute, with the setting that it inherited."""
    settings = {
        (each.scope.partition(".")[0], *each.tolerances): each
        for each in known
        if each.rest in ((), ("self",))
    }
    for each in new:
        owner = each.scope.partition(".")[0]
        subclass = source.outline.definitions.get(owner)
        if subclass and each.rest in ((), ("self",)) and (owner, *each.tolerances) not in settings:
            inherited = (settings.get((base, *each.tolerances)) for base in bases_of(source, subclass))
            if found := next(filter(None, inherited), None):
                yield found, each


def _only_renames(old: Comparison, new: Comparison) -> bool:
    """unittest's `assertEqual` is exact and PyTorch's is not, so its tolerance is known only if it stays."""
    return "assertEqual" in old.rest and "assertEqual" not in new.rest


def _finding(
    source: Source, new: Comparison, before: Tolerance, after: Tolerance, *, was_exact: bool
) -> Finding:
    name, now = quoted(after.name.rstrip("'")), quoted(after.written)
    was = was_zh = quoted(before.written)
    if before.is_default:
        was, was_zh = ("an exact comparison", "精确比较") if was_exact else ("its default", "默认值")
    return Finding(
        RULE,
        source.path,
        source.line_at(after.offset),
        f"{name} is loosened from {was} to {now}. Find why the error grew, or say why that is expected.",
        f"{name} 从 {was_zh} 放宽到 {now}。请查明误差变大的原因，或说明这是预期的。",
        f"{new.scope} {after.name[:40]} {new.operands[:80]} {' '.join(after.written.split())[:120]}",
        62,
    )
