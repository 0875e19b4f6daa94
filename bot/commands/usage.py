"""`/opwatch help`."""

from bot.commands.command import Command, Outcome

COMMAND = Command(lambda _: Outcome.HELP, most_arguments=8, for_anyone=True)
