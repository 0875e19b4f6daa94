"""The slash commands. A new one is a module here and a line in `COMMANDS`."""

from bot.commands import cancel, rerun, run, split, usage

COMMANDS = {
    "run": run.COMMAND,
    "rerun": rerun.COMMAND,
    "cancel": cancel.COMMAND,
    "split": split.COMMAND,
    "help": usage.COMMAND,
}
