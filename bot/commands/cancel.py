"""`/opwatch cancel` stops the pull request's runs."""

from bot.commands.command import Call, Command, Outcome
from dashboard.judging.requests import cancel_change


def perform(call: Call) -> Outcome:
    return Outcome.DONE if call.change and cancel_change(call.change, call.asker) else Outcome.NOTHING_TO_DO


COMMAND = Command(perform)
