"""`/opwatch followup TEXT` records something to do after the merge, for the author or one with write access.

It is recorded with the promises, since it also works in a review thread, where it takes the thread's lines.
"""

from bot.commands.command import MOST_WORDS, Call, Command, Outcome
from dashboard.triage.models import FollowUp

NAME = "followup"


def text_in(body: str) -> str:
    from bot.commands.parsing import command_in  # the Markdown parser is of no use to other commands

    name, _, text = " ".join((command_in(body) or "").split()).partition(" ")
    return text if name.lower() == NAME else ""


def perform(call: Call) -> Outcome:
    order = call.order
    if FollowUp.objects.filter(pull=order.conversation.pull_id, anchor=f"issuecomment-{order.comment_id}"):
        return Outcome.DONE
    return Outcome.REFUSED if call.arguments else Outcome.TYPO


COMMAND = Command(perform, most_arguments=MOST_WORDS, for_anyone=True)
