"""All that can be said of a change without running it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from changes.commits import Commit, read_commits
from changes.history import Change, bundled
from changes.lineage.lineages import Lineage
from changes.lineage.proposals import Proposal, lineage_in_clone
from changes.routing.routes import Context, MovedCell, Routing, survey
from changes.split.stack import Part
from changes.triage.examining import examine
from changes.triage.findings import Finding, Untested
from opcheck.registry.cells import devices
from opcheck.registry.impact import Impact, Move
from opwatch.triage.background import in_background
from opwatch.triage.requests import Request, Scan
from opwatch.triage.verdicts import stored_regressions


@dataclass(frozen=True)
class Report:
    sha: str
    findings: Sequence[Finding]
    impact: Impact
    routing: Routing
    lineage: Lineage
    parts: Sequence[Part]
    bundled: Sequence[int]

    def as_json(self) -> dict[str, object]:
        routing = self.routing.as_json()
        parts = zip(self.parts, routing.pop("part_reviewers"), strict=False)
        return {
            "findings": [each.as_json() for each in self.findings],
            "ops": list(self.impact.ops),
            "not_checked": self.impact.unchecked,
            "shared": self.impact.shared,
            "coverage": _coverage(self.impact),
            "bundled_pull_requests": self.bundled,
            **routing,
            "parts": [{"title": part.title, "reviewers": reviewers} for part, reviewers in parts],
            "lineage": self.lineage.as_json(),
        }


def report_on(request: Request, scan: Callable[[], Scan]) -> Report:
    git, base, head, options = request.git, request.base, request.head, request.options
    surveyed = in_background(
        partial(survey, git, request.fork, head, request.home)
    )  # it mostly waits for git
    impact, suite = scan()
    findings = examine(
        git,
        base,
        head,
        description=request.description,
        rules=request.settings.rules,
        untested=[_untested(move) for move in impact.added if move.untested],
        preset=options.preset or "",
    )
    title = options.title or ""
    lineage = Lineage()
    parts: Sequence[Part] = ()
    if commits := read_commits(git, head, exclude=[base]):
        change = _change(commits, head, request.fork)
        title = title or _title(change)
        proposal = Proposal(change, base, options.base, title, request.description or "")
        lineage = lineage_in_clone(git, proposal, partial(stored_regressions, request.home))
        parts = _parts(request) if options.parts else ()
    context = Context(
        title=title,
        author=options.author.removeprefix("@"),
        touched_ops=impact.ops,
        known_ops=suite,
        cells=[
            MovedCell(move.cell.dtype, devices(move.cell.backend, move.site.profiles))
            for move in impact.added + impact.removed
        ],
        parts=[[file.path for file in part.files] for part in parts],
        areas=request.settings.areas,
    )
    return Report(head, findings, impact, surveyed().route(context), lineage, parts, _bundled(head, commits))


def _untested(move: Move) -> Untested:
    cell, site = move.cell, move.site
    return Untested(move.op, cell.kernel, cell.backend, cell.dtype, site.path, site.line)


def _change(commits: Mapping[str, Commit], head: str, fork: str) -> Change:
    """One step of a branch is taken for the pull request that it merged."""
    change = Change(commits[head], tuple(commits.values())[::-1], fork)
    return replace(change, merged=commits[head].first_parent == fork)


def _title(change: Change) -> str:
    return change.title if change.merged else change.commits[0].subject


def _parts(request: Request) -> tuple[Part, ...]:
    from changes.split.splitting import split_change  # loads SciPy

    with split_change(
        request.git, request.base, request.head, request.settings.limits, request.home
    ) as split:
        return split.stack.parts


def _bundled(head: str, commits: Mapping[str, Commit]) -> list[int]:
    return list(dict.fromkeys(filter(None, (each.pull_request for each in bundled(head, commits)))))


def _coverage(impact: Impact) -> dict[str, object]:
    def cells(moves: Iterable[Move], *, legacy: bool = False) -> list[tuple[str, str, str]]:
        return [move.cell[:3] for move in moves if move.cell.legacy == legacy]

    return {
        "added": cells(impact.added),
        "removed": cells(impact.removed),
        "untested": cells(move for move in impact.added if move.untested),
        "legacy": {"added": cells(impact.added, legacy=True), "removed": cells(impact.removed, legacy=True)},
        "unresolved": [each._asdict() for each in impact.unresolved],
    }
