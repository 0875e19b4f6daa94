"""Storing where each reviewer stands, and what has changed since they looked."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from django.conf import settings

from changes.reviews.drift import Drift, Interdiff, Version, interdiff
from changes.reviews.remarks import Said, last_words
from changes.sources import Source
from dashboard.models import Change, PullRequest
from dashboard.triage.models import Review


def note_reviews(pull: PullRequest, said: Sequence[Said], has_a_say: Callable[[str], bool]) -> None:
    """On a public repository anyone can approve, so `has_a_say` tells whose word counts."""
    words = [each for each in last_words(said) if each.author != pull.author and has_a_say(each.author)]
    replies = [each.at for each in said if each.author == pull.author]
    stored = {each.reviewer: each for each in pull.reviews.defer("diff")}
    compared: dict[str, Interdiff] = {}
    for word in words:
        review = stored.pop(word.author, None)
        answered = any(at > word.at for at in replies)
        fields = {"stance": word.stance, "sha": word.sha, "said_at": word.at, "answered": answered}
        if pull.current and not (
            review and (review.sha, review.compared_with_id) == (word.sha, pull.current_id)
        ):
            if word.sha not in compared:
                compared[word.sha] = _since(pull, word.sha, pull.current)
            fields |= asdict(compared[word.sha]) | {"compared_with_id": pull.current_id}
        if not (review and all(getattr(review, name) == value for name, value in fields.items())):
            Review.objects.update_or_create(pull=pull, reviewer=word.author, defaults=fields)
    if stored:
        pull.reviews.filter(reviewer__in=stored).delete()


def version_at(pull: PullRequest, sha: str) -> Version | None:
    """An earlier head, even one that was pushed over before Opwatch saw it, while GitHub still has it."""
    if seen := pull.changes.filter(head__sha=sha).order_by("id").last():
        return Version(seen.base, sha)
    repository = pull.repository
    if not (sha and (target := _target(pull))):
        return None
    Source(repository.source).fetch_commit(sha, settings.OPWATCH_HOME / "mirrors")
    base = repository.git.merge_base(target, sha)
    return Version(base, sha) if base else None


def _target(pull: PullRequest) -> str | None:
    """The commit that its heads fork from or before. One that is open again has left its landing behind."""
    branch = pull.repository.branches.filter(name=pull.base_branch).first()
    if branch is None:
        return pull.current.base if pull.current else None
    landing = None if pull.state == PullRequest.State.OPEN else pull.landing
    return landing.base if landing else branch.tip


def _since(pull: PullRequest, sha: str, change: Change) -> Interdiff:
    if earlier := version_at(pull, sha):
        return interdiff(pull.repository.git, earlier, Version(change.base, change.head.sha))
    return Interdiff(Drift.UNKNOWN)
