"""The slash commands. A new one is a module here and a line in `COMMANDS`."""

from bot.commands import cancel, dismiss, followup, publish, rerun, run, split, usage

COMMANDS = {
    "run": run.COMMAND,
    "rerun": rerun.COMMAND,
    "cancel": cancel.COMMAND,
    "split": split.COMMAND,
    "split publish": publish.COMMAND,
    "dismiss": dismiss.COMMAND,
    followup.NAME: followup.COMMAND,
    "help": usage.COMMAND,
}
