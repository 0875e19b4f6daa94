"""Running the command, and printing what it found."""

import json
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from opwatch.checking.home import held, home_of, start_django
from opwatch.checking.options import parser
from opwatch.checking.request import Request
from opwatch.checking.snapshot import Store

if TYPE_CHECKING:
    from opwatch.checking.outcome import Outcome


def main(arguments: Sequence[str]) -> int:
    options = parser().parse_intermixed_args(arguments)
    outcome = check(options)
    if outcome.log:
        print(outcome.log, file=sys.stderr)
    print(json.dumps(outcome.as_json(), indent=2) if options.json else outcome.comment)
    return int(outcome.judged.fails(or_no_answer=options.fail_on_inconclusive))


def check(options: Namespace) -> "Outcome":
    """Once in a process, whose Django it starts."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    request = Request.of(options)
    home = home_of(request.clone)
    with held(home):
        store = Store.borrowing(request.clone, home / "store.git")
        request = request.settled_in(store)
        start_django(home)

        from opwatch.checking.judging import judge

        return judge(request, store.git)
