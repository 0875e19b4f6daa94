"""The `opwatch` program: Opwatch's commands, and Django's."""

import os
import sys
from importlib.metadata import version

from pydantic import ValidationError

from changes.git import GitError
from opcheck.errors import BadInput
from opwatch.environ import Environ

USAGE = """\
usage: opwatch COMMAND [--help]

  serve     run the dashboard, its worker and local runners
  ingest    add or update a repository
  verify    run and judge each change in a range
  runner    attach this host to a server
  doctor    check the installation, and say how to mend it
  split     split a change into parts that can be reviewed
  kernels   list the kernels that a commit registers
  triage    say what a change does to ops and their coverage

Django's commands work too, such as changepassword and createsuperuser: `opwatch help` lists them."""


def main() -> None:
    try:
        _dispatch(sys.argv[1:])
    except (BadInput, GitError) as error:
        print("opwatch:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case [] | ["-h" | "--help"]:
            print(USAGE)
        case ["--version"]:
            print(version("opwatch"))
        case ["runner", *rest]:
            from runner.cli import main as run_runner

            run_runner(rest)
        case _:
            _run_django(arguments)


def _run_django(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    try:
        environ = Environ()
        if not {"help", "-h", "--help"} & set(arguments):
            environ.create_home()
    except ValidationError as error:
        mistake = error.errors()[0]
        raise BadInput(f"OPWATCH_{str(mistake['loc'][0]).upper()}: {mistake['msg']}") from None
    except OSError as error:
        raise BadInput(f"cannot use OPWATCH_HOME: {error}") from None
    os.environ["DJANGO_SETTINGS_MODULE"] = "opwatch.settings"
    django.setup()
    if arguments[0] not in ("help", *get_commands()):
        raise BadInput(f"no command {arguments[0]!r}: see opwatch --help")
    execute_from_command_line(["opwatch", *arguments])
