"""Finding the steps of a branch that a merged pull request became."""

from dashboard.models import CaseMove, Change, Placement, PullRequest
from opcheck.verdict import Move, Verdict


def link_landing(pull: PullRequest) -> None:
    """History names the pull request of a squash or a merge. After a rebase, only GitHub knows."""
    last = Placement.objects.filter(
        branch__repository=pull.repository_id, change__head__sha=pull.merge_sha
    ).first()
    if last is None:
        return
    landed = [last.change_id]
    # A rebase merge names its last commit. The others are the steps before it that repeat the PR's own.
    own = list(pull.current.commits.values_list("subject", "authored_at")) if pull.current else []
    before = last.branch.placements.filter(position__lt=last.position).select_related("change__head")
    for step in before.order_by("-position")[: max(len(own) - 1, 0)]:
        if (step.change.head.subject, step.change.head.authored_at) not in own:
            break
        landed.append(step.change_id)
    Change.objects.filter(pk__in=landed, pull_request=None).update(pull_request=pull)


def lasting_regression(pull: PullRequest) -> Change | None:
    """The first of its steps that broke something which its later steps did not mend."""
    steps = list(pull.changes.filter(placements__isnull=False).distinct().order_by("id"))
    if any(step.verdict == Verdict.PENDING for step in steps):
        return None
    for index, step in enumerate(steps):
        if step.verdict == Verdict.REGRESSION:
            mended = _moves(steps[index + 1 :], Move.FIXED)
            last_reports = [check.head.report for check in steps[-1].checks.all() if check.head]
            if _moves([step], Move.REGRESSED) - mended or any(
                each and each.import_error for each in last_reports
            ):
                return step
    return None


def _moves(steps: list[Change], move: Move) -> set[tuple[str, str]]:
    return set(
        CaseMove.objects.filter(found_by__change__in=steps, move=move).values_list(
            "found_by__variant", "case_id"
        )
    )
