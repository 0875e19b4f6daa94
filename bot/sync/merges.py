"""Finding the steps of a branch that a merged pull request became."""

from dashboard.models import CaseMove, Change, Placement, PullRequest
from opcheck.core.verdict import Move, Verdict


def link_landing(pull: PullRequest) -> None:
    """History names the pull request of a squash or a merge. After a rebase, only GitHub knows."""
    if not pull.merge_sha or (last := _merge_of(pull)) is None:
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
    steps = _own_steps(pull)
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


def _own_steps(pull: PullRequest) -> list[Change]:
    """Not all that bear its number: so does a cherry-pick of it, and a later commit that refers to it."""
    if pull.state == PullRequest.State.OPEN:
        return []
    if (landed := _merge_of(pull)) is None:
        return []
    own = pull.changes.filter(placements__branch=landed.branch_id)
    if pull.merge_sha:  # without one, a merge bot landed it, and may have done so more than once
        own = own.filter(placements__position__lte=landed.position)
    return list(own.order_by("id"))


def _merge_of(pull: PullRequest) -> Placement | None:
    """The step that GitHub names, whichever number its subject has; or else its landing."""
    placed = Placement.objects.filter(branch__repository=pull.repository_id)
    if pull.merge_sha:
        return placed.filter(change__head__sha=pull.merge_sha).first()
    return placed.filter(change=pull.landing).first()


def _moves(steps: list[Change], move: Move) -> set[tuple[str, str]]:
    moves = CaseMove.objects.filter(found_by__change__in=steps, move=move)
    return set(moves.values_list("found_by__variant", "case_id"))
