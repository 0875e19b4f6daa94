"""`/opwatch split` shows the stack in the comment, however small the pull request is."""

from bot.commands.command import Call, Command, Outcome
from bot.models.published_parts import is_a_published_part


def perform(call: Call) -> Outcome:
    if call.change is None or is_a_published_part(call.order.conversation.pull):
        return Outcome.NOTHING_TO_DO
    call.order.conversation.update(split_asked=True)
    return Outcome.DONE


COMMAND = Command(perform, for_anyone=True)
