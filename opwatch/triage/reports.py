"""All that can be said of a change without running it."""

from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from changes.commits import Commit, read_commits
from changes.git import Git
from changes.history import Change
from changes.lineage.lineages import Lineage
from changes.lineage.proposals import Proposal, lineage_in_clone
from changes.routing.routes import Context, MovedCell, Routing, survey
from changes.split.stack import Limits, Part
from changes.triage.examining import examine
from changes.triage.findings import Finding, Untested
from dashboard.coverage.scanner import Scanner, commit_named, fork_point
from opcheck.registry.cells import devices
from opcheck.registry.impact import Impact, Move
from opwatch.triage.options import description_of, settings_of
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
            "findings": [asdict(each) | {"key": each.key} for each in self.findings],
            "ops": list(self.impact.ops),
            "not_checked": self.impact.unchecked,
            "shared": self.impact.shared,
            "coverage": _coverage(self.impact),
            "bundled_pull_requests": self.bundled,
            **routing,
            "parts": [{"title": part.title, "reviewers": reviewers} for part, reviewers in parts],
            "lineage": self.lineage.as_json(),
        }


def report_on(options: Namespace, home: Path) -> Report:
    settings, description = settings_of(options), description_of(options)
    git = Git.open(options.repo)
    base, head = commit_named(git, options.base), commit_named(git, options.head)
    fork = fork_point(git, base, head)
    commits = read_commits(git, head, exclude=[base])
    change = _change(commits, head, fork) if commits else None
    title = options.title or (_title(change) if change else "")
    # The survey mostly waits for git, and the rest mostly computes.
    with ThreadPoolExecutor() as pool:
        surveyed = pool.submit(survey, git, fork, head, home)
        scanner = Scanner(git, options.preset or "", home)
        impact = scanner.impact(head, fork)
        untested = [
            Untested(each.op, *each.cell[:3], *each.site[:2]) for each in impact.added if each.untested
        ]
        findings = examine(git, base, head, description=description, rules=settings.rules, untested=untested)
    lineage = Lineage()
    if change:
        proposal = Proposal(change, base, options.base, title, description or "")
        lineage = lineage_in_clone(git, proposal, partial(stored_regressions, home))
    parts = _parts(git, base, head, settings.limits, home) if options.parts and change else ()
    context = Context(
        title=title,
        author=options.author.removeprefix("@"),
        touched_ops=impact.ops,
        known_ops=scanner.suite,
        cells=[
            MovedCell(each.cell.dtype, devices(each.cell.backend, each.site.profiles))
            for each in impact.added + impact.removed
        ],
        parts=[[file.path for file in part.files] for part in parts],
        areas=settings.areas,
    )
    routing = surveyed.result().route(context)
    return Report(head, findings, impact, routing, lineage, parts, _bundled(head, commits))


def _change(commits: Mapping[str, Commit], head: str, fork: str) -> Change:
    """One step of a branch is taken for the pull request that it merged."""
    change = Change(commits[head], tuple(reversed(commits.values())), fork)
    return replace(change, merged=commits[head].first_parent == fork)


def _title(change: Change) -> str:
    return change.title if change.merged else change.commits[0].subject


def _parts(git: Git, base: str, head: str, limits: Limits, home: Path) -> Sequence[Part]:
    from changes.split.splitting import split_change  # loads SciPy

    with split_change(git, base, head, limits, home) as split:
        return split.stack.parts


def _bundled(head: str, commits: Mapping[str, Commit]) -> list[int]:
    if len(commits) < 2:
        return []
    from changes.split.bundles import bundled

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
