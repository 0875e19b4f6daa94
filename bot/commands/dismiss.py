"""`/opwatch dismiss ID…`. A rule's name stands for all that it has found here so far."""

import re

from bot.commands.command import MOST_WORDS, Call, Command, Outcome
from dashboard.triage.actions import dismiss
from dashboard.triage.briefs import brief_of


def perform(call: Call) -> Outcome:
    pull = call.order.conversation.pull
    if not (names := set(re.findall(r"[\w-]+", " ".join(call.arguments)))):
        return Outcome.TYPO
    findings = brief_of(call.change, pull).findings if call.change else []
    if not (pull and (keys := [each.key for each in findings if names & {each.key, each.rule}])):
        return Outcome.NOTHING_TO_DO
    dismiss(pull, keys, call.asker)
    return Outcome.DONE


# Short of all that is read, so that a list which was cut is answered and not half obeyed.
COMMAND = Command(perform, most_arguments=MOST_WORDS - 2)
