"""Finding the steps of a branch that a merged pull request became."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db.models import QuerySet

from bot.github import replies
from changes.lineage.lineages import Relation
from dashboard.lineage.models import Descent
from dashboard.models import CaseMove, Change, Placement, PullRequest, Repository
from opcheck.core.verdict import Move, Verdict

_CLOCK_SKEW = timedelta(minutes=10)
"""Between GitHub and whoever makes a commit."""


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


def landings_by_bots(repository: Repository, listed: Iterable[replies.Pull]) -> dict[int, Placement]:
    """By number, the latest landing of those that GitHub calls closed and a merge bot pushed itself."""
    closed = {each.number: each for each in listed if each.state == "closed" and not each.merged_at}
    if not closed:
        return {}
    watched = set(repository.branches.values_list("name", flat=True))
    pulls = repository.pull_requests.filter(number__in=closed)
    steps = defaultdict(list)
    for step in _placed(Change.objects.filter(pull_request__in=pulls)):
        assert step.change.pull_request
        reply = closed[step.change.pull_request.number]
        # A fork's history bears its upstream's numbers, from before its own pull requests.
        too_old = reply.created_at and step.change.head.committed_at < reply.created_at - _CLOCK_SKEW
        if not too_old and (reply.base.ref == step.branch.name or reply.base.ref not in watched):
            steps[reply.number].append(step)
    latest = {number: _latest(own) for number, own in steps.items()}
    return {number: step for number, step in latest.items() if not _given_up(closed[number], step)}


def _placed(changes: QuerySet[Change]) -> QuerySet[Placement]:
    placed = Placement.objects.filter(change__in=changes)
    with_kin = placed.select_related("branch", "change__head", "change__pull_request")
    return with_kin.order_by("change__head__committed_at", "change", "branch")


def _latest(steps: Sequence[Placement]) -> Placement:
    """On the branch where it first landed. On others it is a cherry-pick."""
    return max(
        (each for each in steps if each.branch_id == steps[0].branch_id), key=lambda each: each.position
    )


def _given_up(reply: replies.Pull, landing: Placement) -> bool:
    """It was reverted, and closed well after that."""
    reverts = Descent.objects.filter(
        origin=landing.change_id, relation=Relation.REVERTS, change__placements__branch=landing.branch_id
    )
    closed_at = reply.closed_at or reply.updated_at
    return reverts.filter(change__head__committed_at__lt=closed_at - _CLOCK_SKEW).exists()


def _own_steps(pull: PullRequest) -> list[Change]:
    """Those of its latest landing. A cherry-pick of it bears its number too, and so may a later commit."""
    if pull.state != PullRequest.State.MERGED or (landed := _merge_of(pull)) is None:
        return []
    own = landed.branch.placements.filter(change__pull_request=pull, position__lte=landed.position)
    newest_first = own.select_related("change").order_by("-position")
    in_a_row = (step for back, step in enumerate(newest_first) if step.position == landed.position - back)
    return [step.change for step in in_a_row][::-1]


def _merge_of(pull: PullRequest) -> Placement | None:
    """The step that it was merged as, whichever number its subject has; or else its latest landing."""
    if pull.merge_sha:
        placed = Placement.objects.filter(branch__repository=pull.repository_id)
        return placed.filter(change__head__sha=pull.merge_sha).first()
    return _latest(steps) if (steps := list(_placed(pull.changes.all()))) else None


def _moves(steps: list[Change], move: Move) -> set[tuple[str, str]]:
    moves = CaseMove.objects.filter(found_by__change__in=steps, move=move)
    return set(moves.values_list("found_by__variant", "case_id"))
