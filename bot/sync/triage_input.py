"""Handing triage what GitHub says of a pull request."""

from collections.abc import Sequence

from bot.commands import followup
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation
from bot.publishing.summary import Summary
from bot.sync import mergeability
from changes.reviews.promises import promise_in
from changes.reviews.remarks import Said
from dashboard.models import PullRequest
from dashboard.triage.followup_creation import record_followup
from dashboard.triage.followup_reminders import remind
from dashboard.triage.models import Standing
from dashboard.triage.reading import try_reading
from dashboard.triage.review_status import note_standing, restate
from dashboard.triage.reviewing import note_reviews
from dashboard.triage.tasks import review_followups

MOST_FOLLOWUPS = 100


def listen(conversation: Conversation, pull: PullRequest, github: GitHub, reply: replies.Pull) -> None:
    said = [each.said for each in conversation.remarks.all() if each.said_at and not each.is_a_bots]
    teams = [f"{conversation.link.full_name.partition('/')[0]}/{team.slug}" for team in reply.requested_teams]
    if pull.state == PullRequest.State.OPEN:
        note_reviews(pull, said, github.has_a_say)
        if pull.current:
            try_reading(pull.current)  # a command may name its findings
            remind(pull, pull.current)
    else:
        pull.reviews.all().delete()
    # Not GitHub's time of the last update, which every bot's comment moves.
    times = [each.at for each in said]
    times += [pull.current.head.committed_at] if pull.current else []
    note_standing(
        pull,
        opened_at=reply.created_at,
        active_at=min(max([reply.created_at or reply.updated_at, *times]), reply.updated_at),
        requested=[each.login for each in reply.requested_reviewers if each.login] + teams,
        **mergeability.facts(conversation, pull, reply),
    )
    _note_promises(pull, github, said)


def file(summary: Summary) -> None:
    """Give it its place in the inbox."""
    if summary.brief and summary.brief.is_current and Standing.objects.filter(pk=summary.pull.pk).exists():
        note_standing(summary.pull, lacks_fix=bool(summary.lineage.hazards))
    restate(summary.pull.pk)


def _note_promises(pull: PullRequest, github: GitHub, said: Sequence[Said]) -> None:
    known = set(pull.followups.values_list("anchor", flat=True))
    for each in said:
        if each.anchor in known or not each.author or len(known) >= MOST_FOLLOWUPS:
            continue
        # Even if it seems edited: a comment that was drafted in a review is updated when that is submitted.
        text = followup.text_in(each.body) or promise_in(each.body)
        if text and (each.author == pull.author or github.has_a_say(each.author)):
            record_followup(pull, each, text, said)
            known.add(each.anchor)
    # The news of the branch may have come before that of the merge.
    unchecked = pull.followups.filter(stood_at="", closed_at=None).exclude(path="")
    if pull.state == PullRequest.State.MERGED and unchecked.exists():
        for branch in pull.repository.branches.filter(name=pull.base_branch):
            review_followups.delay(branch.pk)
