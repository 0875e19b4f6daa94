from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

from changes.commits import read_commits
from changes.git import Git
from changes.split.bundles import bundled
from dashboard.config import PRESETS
from dashboard.coverage.assessing import as_row
from dashboard.coverage.grouping import grouped
from dashboard.coverage.scanner import Scanner, commit_named, fork_point
from opcheck.registry.impact import Impact, Move
from opwatch.management.base import OpwatchCommand


class Command(OpwatchCommand):
    help = "Say what a change does to ops and their coverage, without running anything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("base", metavar="BASE", help="the branch or commit that the change is meant for")
        parser.add_argument("head", metavar="HEAD", help="the change's last commit")
        parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help="a clone (default: .)")
        parser.add_argument(
            "--preset", type=str.lower, choices=PRESETS, help="default: recognised from the files"
        )
        parser.add_argument("--json", action="store_true", help="print it as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        git = Git.open(options["repo"])
        base, head = commit_named(git, options["base"]), commit_named(git, options["head"])
        impact = Scanner(git, options["preset"] or "").impact(head, fork_point(git, base, head))
        pulls = [each.pull_request for each in bundled(head, read_commits(git, head, exclude=[base]))]
        unchecked = [op for op, checked_by in impact.ops.items() if not checked_by]
        if options["json"]:
            self.write_json(
                {
                    "findings": [],
                    "ops": list(impact.ops),
                    "not_checked": unchecked,
                    "shared": impact.shared,
                    "coverage": _coverage(impact),
                    "bundled_pull_requests": list(dict.fromkeys(pulls)),
                }
            )
            return
        rows = [as_row(move, added=True) for move in impact.added]
        rows += (as_row(move, added=False) for move in impact.removed)
        context = {"impact": impact, "unchecked": unchecked, "groups": grouped(rows), "pulls": pulls}
        self.stdout.write(render_to_string("coverage/triage.md", context).strip())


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
