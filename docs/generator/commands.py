"""The commands of opwatch and opcheck, the slash commands, and the Action's inputs."""

import argparse
import inspect
from collections.abc import Iterator
from pathlib import Path

import yaml
from django.core.management import BaseCommand, get_commands, load_command_class

from docs.generator.markdown import code, docstring, table, with_flags_as_code
from opcheck import cli as opcheck_cli
from opwatch.checking import options as check_options
from runner import cli as runner_cli

ACTION = Path(__file__).parents[2] / "action.yml"


def blocks() -> Iterator[str]:
    yield "# Commands"
    yield "`--help` prints the same. Bad input exits 2 with one line. `opwatch help` lists Django's too."
    for parser in parsers():
        yield from _command(parser)
    yield "## Slash commands"
    yield table(("In a comment on a pull request", "Only with write access"), _slash_commands())
    yield "## The Action's inputs"
    inputs = yaml.safe_load(ACTION.read_text("utf-8"))["inputs"]
    yield table(
        ("Input", "Default", "Meaning"),
        (
            (code(name), each["default"] and code(each["default"]), each["description"])
            for name, each in inputs.items()
        ),
    )


def parsers() -> Iterator[argparse.ArgumentParser]:
    yield from sorted(_opwatch_parsers(), key=lambda parser: parser.prog)
    for action in opcheck_cli.build_parser()._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from action.choices.values()


def _opwatch_parsers() -> Iterator[argparse.ArgumentParser]:
    yield check_options.parser()
    yield runner_cli.build_parser()
    for name, app in get_commands().items():
        if app == "opwatch":
            yield load_command_class(app, name).create_parser("opwatch", name)


def _command(parser: argparse.ArgumentParser) -> Iterator[str]:
    djangos = {action.dest for action in BaseCommand().create_parser("", "")._actions}
    own = [
        action
        for action in parser._actions
        if action.dest not in djangos and action.help != argparse.SUPPRESS
    ]
    yield f"## {parser.prog}"
    yield with_flags_as_code(parser.description or "")
    if own:
        yield table(("Argument", "Meaning"), ((code(_usage(each)), _meaning(each)) for each in own))
    yield with_flags_as_code(parser.epilog or "")


def _usage(action: argparse.Action) -> str:
    value = str(action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper()))
    if not action.option_strings:
        return value if action.required else f"[{value}]"
    flags = ", ".join(action.option_strings)
    return flags if action.nargs == 0 else f"{flags} {value}"


def _meaning(action: argparse.Action) -> str:
    text = with_flags_as_code((action.help or "") % vars(action))
    return f"{text} (required)" if action.required and action.option_strings else text


def _slash_commands() -> Iterator[tuple[str, str]]:
    from bot.commands import COMMANDS  # they import models

    for command in COMMANDS.values():
        yield docstring(inspect.getmodule(command.perform)), "no" if command.for_anyone else "yes"
