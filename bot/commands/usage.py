"""`/opwatch help` lists the commands."""

from bot.commands.command import MOST_WORDS, Command, Outcome

COMMAND = Command(lambda _: Outcome.HELP, most_arguments=MOST_WORDS, for_anyone=True)
