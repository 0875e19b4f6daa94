"""Closing the follow-ups whose finding a branch has lost, and following the files of the others."""

from bisect import bisect_left

from changes.git import GitError
from changes.trees import has_path
from changes.triage.examining import standing
from changes.triage.findings import Finding, Untested
from dashboard.coverage.models import CellMove
from dashboard.coverage.snapshots import snapshot_at
from dashboard.models import Branch, Diff, Placement
from dashboard.triage.actions import close_with
from dashboard.triage.models import FollowUp
from opcheck.registry.cells import is_backward
from opcheck.registry.tested import covers


def review_followups(branch: Branch) -> None:
    owed = FollowUp.objects.owed(branch.repository).filter(pull__base_branch=branch.name)
    for followup in owed.exclude(stood_at=branch.tip).exclude(path="").select_related("pull"):
        steps = branch.placements.select_related("change__head").order_by("position")
        if landing := steps.filter(change__pull_request=followup.pull).last():
            try:
                _review(followup, branch, landing)
            except GitError:  # a clone that lacks the objects must not hold up the other follow-ups
                continue


def _review(followup: FollowUp, branch: Branch, landing: Placement) -> None:
    unclosed = FollowUp.objects.filter(pk=followup.pk, closed_at=None)
    if not followup.finding or _stands(followup, branch, branch.tip):
        unclosed.update(stood_at=branch.tip, later_path=_path_now(followup, branch, landing))
        return
    later = branch.placements.filter(position__gte=landing.position).order_by("position")
    steps = list(later.values_list("change", "change__head__sha"))
    first = bisect_left(
        steps, True, hi=len(steps) - 1, key=lambda step: not _stands(followup, branch, step[1])
    )
    if unclosed.exists():
        close_with(followup, steps[first][0])


def _stands(followup: FollowUp, branch: Branch, sha: str) -> bool:
    assert followup.finding
    finding = Finding(**followup.finding)
    repository = branch.repository
    untested = None
    if finding.rule == "untested-kernel":
        tests = snapshot_at(repository, sha).tests
        untested = [
            Untested(move.op, move.kernel, move.backend, move.dtype, move.path, move.line)
            for move in CellMove.objects.filter(
                assessment__change__head__sha=followup.found_at, untested=True
            )
            if not any(
                covers(tests.get(move.op, ()), device, move.dtype, is_backward(move.kernel))
                for device in move.devices
            )
        ]
    return bool(
        standing(
            repository.git, [finding], followup.found_at, sha, untested=untested, preset=repository.preset
        )
    )


def _path_now(followup: FollowUp, branch: Branch, landing: Placement) -> str:
    """After any number of renames. A file that was deleted keeps its last name."""
    git = branch.repository.git
    path = followup.later_path or followup.path
    since = followup.stood_at or landing.change.head.sha
    while not has_path(git, branch.tip, path):
        walk = ["rev-list", "--first-parent", "--max-count=1", f"{since}..{branch.tip}"]
        since = "".join(git.words(*walk, "--", f":(top,literal){path}"))
        diffs = Diff.objects.filter(change__placements__branch=branch, change__head__sha=since)
        moves = {file.get("old_path"): file["path"] for diff in diffs for file in diff.files}
        if path not in moves:
            break
        path = moves[path]
    return path
