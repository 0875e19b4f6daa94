"""The `opwatch` program: Opwatch's commands, and Django's."""

import errno
import sys

from changes.git import GitError
from opcheck.core.errors import BadInput
from opwatch.collector import collect_less

USAGE = """\
usage: opwatch COMMAND [--help]

  serve     run the dashboard, its worker and local runners
  init      write and try an adapter for the framework in a clone
  ingest    add or update a repository
  verify    run and judge each change in a range
  check     judge a local change, with no server
  runner    attach this host to a server
  doctor    check the installation, and say how to mend it
  split     split a change into parts that can be reviewed
  kernels   list the kernels that a commit registers
  triage    say where reviewers of a change should look, and who they might be
  backup    write the database and the mirrors to a file
  restore   read such a file into an empty database

A production server runs prepare, and then web, worker and scheduler.
Django's commands work too, such as changepassword and createsuperuser: `opwatch help` lists them."""


def main() -> None:
    collect_less()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        _dispatch(sys.argv[1:])
    except (BadInput, GitError) as error:
        print("opwatch:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print("opwatch: the disk is full:", error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case [] | ["-h" | "--help"]:
            print(USAGE)
        case ["--version"]:
            from importlib.metadata import version

            print(version("opwatch"))
        case ["runner", *rest]:
            from runner.cli import main as run_runner

            run_runner(rest)
        case ["triage", *rest]:
            from opwatch.triage.running import run_directly

            run_directly(rest)
        case ["check", *rest]:
            _check(rest)
        case _:
            _run_django(arguments)


def _check(arguments: list[str]) -> None:
    from opwatch.checking import command, options

    if not options.is_djangos(arguments):
        sys.exit(command.main(arguments))
    _run_django(["check", *arguments])


def _run_django(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line, get_commands

    from opwatch.startup import set_up_django

    only_help = arguments[0] == "help" or "-h" in arguments or "--help" in arguments
    set_up_django(with_home=not only_help)
    if arguments[0] not in ("help", *get_commands()):
        raise BadInput(f"no command {arguments[0]!r}: see opwatch --help")
    execute_from_command_line(["opwatch", *arguments])
