"""The command's arguments, and telling it from Django's command of the same name."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.core.management import CommandError
from django.core.management.commands.check import Command as DjangoCheck

from changes.git import GitError
from dashboard.config import PRESETS
from opcheck.cli import Parser
from opwatch.checking.clone import Clone
from opwatch.management.parsing import add_run_arguments
from opwatch.startup import set_up_django


def parser() -> ArgumentParser:
    parser = Parser(
        prog="opwatch check",
        description="Judge a local change with no server, and print the comment. Exits 1 on a regression.",
        epilog=(
            "The JSON has the keys of a change in `opwatch verify`, and `base`, `comment`, `ops`, "
            "`shared_files` and `scope`: touched, shared, unchecked, no_source, all or named. It is Django's "
            "check of an installation when it is given one of Django's options, such as --deploy, or the "
            "labels of apps; or no argument in Opwatch's own folder, or beside a server's database outside "
            "any clone."
        ),
        allow_abbrev=False,
    )
    parser.add_argument(
        "base", nargs="?", metavar="BASE", help="what the change is meant for (default: the remote's trunk)"
    )
    parser.add_argument(
        "head", nargs="?", metavar="HEAD", help="its last commit (default: the files as they are now)"
    )
    parser.add_argument("--repo", type=Path, metavar="PATH", help="a clone (default: the one you are in)")
    parser.add_argument(
        "--preset", type=str.lower, choices=PRESETS, help="default: recognised from the files"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="TOML to lay over the preset")
    add_run_arguments(parser, "the quick one, and the full one on the touched ops where that is fast")
    parser.add_argument("--all", action="store_true", help="run all that the bot would, whatever is touched")
    parser.add_argument(
        "--variant", action="append", default=[], metavar="NAME", help="only this variant; may be repeated"
    )
    parser.add_argument("--sandbox", metavar="COMMAND", help="bubblewrap, or your own, as for a runner")
    parser.add_argument("--rerun", action="store_true", help="drop the results that earlier checks kept")
    parser.add_argument("--language", type=str.lower, choices=("en", "zh"), default="en", help="default: en")
    return parser


def is_djangos(arguments: Sequence[str]) -> bool:
    """The first release had only Django's `check`, and what was written for that must keep its meaning."""
    if Path(sys.argv[0]).name == "manage.py":
        return True
    if not arguments:
        return _is_in_an_installation()
    if any(each.startswith("-") for each in arguments):
        return bool(_options_not_ours(arguments)) and _django_takes(arguments)
    return not _is_a_commit(arguments[0]) and _are_apps(arguments)


def _is_in_an_installation() -> bool:
    """In Opwatch's own folder, or with a server's database and in no clone."""
    if Path.cwd() == Path(__file__).resolve().parents[2]:
        return True
    home = Path(os.environ.get("OPWATCH_HOME") or "~/.opwatch").expanduser()
    has_database = os.environ.get("OPWATCH_DATABASE_URL") or (home / "opwatch.sqlite3").exists()
    return bool(has_database) and not _is_a_commit("HEAD")


def _options_not_ours(arguments: Sequence[str]) -> list[str]:
    return [each for each in parser().parse_known_intermixed_args(arguments)[1] if each.startswith("-")]


def _django_takes(arguments: Sequence[str]) -> bool:
    set_up_django(with_home=False)  # its parser lists the databases
    with suppress(CommandError):
        return bool(DjangoCheck().create_parser("opwatch", "check").parse_args(arguments))
    return False


def _is_a_commit(revision: str) -> bool:
    with suppress(GitError):
        return Clone.find(None).git.resolve(revision) is not None
    return False


def _are_apps(labels: Sequence[str]) -> bool:
    set_up_django(with_home=False)
    return set(labels) <= apps.app_configs.keys()
