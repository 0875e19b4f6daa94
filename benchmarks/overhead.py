"""What Opwatch adds to a run: the time from asking for a change to its verdict, less opcheck's own.

Changes are asked for one at a time, oldest first, so each needs one run and meets an idle runner.
"""

import argparse
import os
import statistics
import tempfile
import time

import django

from opcheck.core.selection import Selection
from opwatch.environ import Environ


def overheads(clone: str, commits: str, selection: Selection) -> list[float]:
    from django.core.management import call_command

    from changes.history import resolve_range
    from dashboard.judging.requests import check_change
    from dashboard.models import Attempt, Repository
    from opcheck.core.verdict import Verdict
    from opwatch.embedded import embedded

    call_command("ingest", clone)
    repository, seconds = Repository.objects.get(), []
    with embedded() as stack:
        stack.start_runners(["cpu"])
        for sha in resolve_range(repository.git, commits, {}):
            earlier = list(Attempt.objects.values_list("pk", flat=True))
            started = time.monotonic()
            [check] = check_change(repository.changes.get(head__sha=sha), selection, "benchmark")
            while check.verdict == Verdict.PENDING:
                time.sleep(0.02)
                check.refresh_from_db(fields=["verdict"])
            took = time.monotonic() - started
            match [attempt.report for attempt in Attempt.objects.exclude(pk__in=earlier)]:
                case [report] if report:  # else runs overlapped: a first baseline, or a confirmation
                    seconds.append(took - report.seconds)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("range", metavar="A..B")
    parser.add_argument("-k", dest="keyword", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"OPWATCH_HOME": home, "DJANGO_SETTINGS_MODULE": "opwatch.settings"}
        Environ().create_home()
        django.setup()
        seconds = overheads(options.clone, options.range, Selection(keyword=options.keyword))
    print(f"{len(seconds)} runs: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
