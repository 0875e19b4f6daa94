"""Taking in a report that a repository's own CI made."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from changes.history import Kind
from changes.sources import Source
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.updating import fetch_branches
from dashboard.judging import verdicts
from dashboard.judging.evaluation import MOST_ANCESTORS
from dashboard.judging.requests import open_check
from dashboard.judging.uploaded import uploaded_run
from dashboard.models import Attempt, Change, Check, Repository
from dashboard.queue import results
from dashboard.queue.locks import lock_repository
from opcheck.core.errors import BadInput
from opcheck.core.report import Report
from runner.protocol import Recipe


def accept_upload(
    repository: Repository, variant: str, head: str, base: str, report: Report, by: str
) -> Check:
    """`head` and `base` are whole shas. Without `base`, the report was made on `head`'s first parent."""
    recipe = repository.recipes.get(variant)
    if recipe is None or not recipe.upload:
        raise BadInput(
            f"{variant!r} takes no uploads: the settings need upload = true under [variants.{variant}]."
        )
    _check_fit(report, recipe)
    change = _change(repository, head, base)
    with transaction.atomic():
        lock_repository(repository.pk)
        question = {"variant": variant, "tier": report.selection.tier, "keyword": report.selection.keyword}
        question["scope"] = ""
        awaiting_another_tier = change.checks.filter(variant=variant, platform="").exclude(**question)
        awaiting_another_tier.delete()
        check = change.checks.filter(**question).first() or Check(change=change, **question)
        # Results of two versions of the suite, or of two seeds, say nothing about each other.
        check.platform = f"{recipe.backend} uploaded suite-{report.suite[:64]} seed-{report.selection.seed}"
        check.built_on = base
        open_check(check, by)
        run, now = uploaded_run(check, change.head), timezone.now()
        attempt = run.attempts.create(
            state=Attempt.State.DONE,
            priority=Attempt.Priority.ROUTINE,
            reason="Uploaded",
            asked_by=by,
            ended_at=now,
        )
        results.store(attempt, report, "")
        for check_id in {check.pk, *run.checks.values_list("pk", flat=True)}:
            verdicts.advance(check_id)
    return Check.objects.select_related("change__repository", "change__head").get(pk=check.pk)


def _check_fit(report: Report, recipe: Recipe) -> None:
    if not (report.cases or report.import_error):
        raise BadInput("The report has no cases.")
    if report.selection.ids:
        raise BadInput("The report is of chosen cases only; upload a tier's.")
    for what, said, wanted in (("device", report.device, recipe.backend), ("mode", report.mode, recipe.mode)):
        if said not in ("", wanted):
            raise BadInput(f"The report's {what} is {said!r}, and the variant's is {wanted!r}.")


def _change(repository: Repository, head: str, base: str) -> Change:
    steps = repository.changes.exclude(kind=Kind.RANGE).select_related("head")
    if not all(steps.filter(head__sha=sha).exists() for sha in filter(None, (head, base))):
        fetch_branches(repository, wait=True)  # CI can be quicker than the schedule
    step = steps.filter(head__sha=head).order_by("base").last()
    if step and step.placements.exists() and (not base or base in _line_before(step)):
        return step
    if not base:
        raise BadInput(f"{head} is not on a watched branch, so the upload must name its base.")
    if not repository.commits.filter(sha=base).exists():
        raise BadInput(f"The base {base} is not on a watched branch.")
    # An open PR's change stands on its merge base, which need not be the commit that CI merged it into.
    if known := repository.changes.filter(head__sha=head, placements=None).order_by("id").last():
        return known
    Source(repository.source).fetch_commit(head, settings.OPWATCH_HOME / "mirrors")
    if not repository.git.resolve(head):
        raise BadInput(f"There is no commit {head} in {repository}.")
    return proposed_change(repository, repository.git.merge_base(base, head) or base, head)


def _line_before(step: Change) -> list[str]:
    """A push of several commits names the branch's old tip as its base."""
    placement = step.placements.all()[0]
    position = placement.position
    recent = placement.branch.placements.filter(position__range=(position - MOST_ANCESTORS, position))
    return list(recent.values_list("change__base", flat=True))
