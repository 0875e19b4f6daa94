"""`/opwatch dismiss ID…` dismisses findings. A rule's name stands for all that it has found here so far."""

import re

from bot.commands.command import MOST_WORDS, Call, Command, Outcome
from changes.triage.findings import Finding
from dashboard.models import PullRequest
from dashboard.triage.actions import dismiss
from dashboard.triage.briefs import brief_of


def perform(call: Call) -> Outcome:
    pull = call.order.conversation.pull
    if not (names := set(re.findall(r"[\w-]+", " ".join(call.arguments)))):
        return Outcome.TYPO
    if not (pull and (keys := {each.key for each in _findings(pull) if names & {each.key, each.rule}})):
        return Outcome.NOTHING_TO_DO
    dismiss(pull, keys, call.asker)
    return Outcome.DONE


def _findings(pull: PullRequest) -> list[Finding]:
    """Of its latest head, and of the steps of a branch that it became."""
    changes = {pull.current, *pull.changes.filter(placements__isnull=False)}
    return [each for change in changes if change for each in brief_of(change, pull).findings]


# Short of all that is read, so that a list which was cut is answered and not half obeyed.
COMMAND = Command(perform, most_arguments=MOST_WORDS - 2)
