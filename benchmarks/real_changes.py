"""A range of a real project's changes goes through the queue in batches, with the whole quick tier.

The changes arrive at once, as on a server whose runners have fallen behind. With `--singly`, `opwatch verify`
judges each by itself instead. All state is in the kept folder, so the same command takes up an interrupted
run, or prints the counts of a finished one again. A later end of the range adds its changes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import django

from runner.cli import interpreter_path

NAME = "project"
OPWATCH = Path(sys.executable).with_name("opwatch")
SETTINGS = """\
record = false
nightly_hour = -1
most_touched_ops = 0
batch_after_minutes = 0
batch_size = {batch_size}
catch_up = 100000
case_timeout = {case_timeout}
run_timeout = 86400
deadline_hours = 720
"""
MOST_NAMED = 5


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip()


def ingest(options: argparse.Namespace, start: str, end: str) -> None:
    """A first ingest queues nothing, and a later one all that is new."""
    copy, settings, begun = (options.keep / name for name in ("clone.git", "opwatch.toml", "start"))

    def up_to(commit: str) -> None:
        git(copy, "update-ref", "refs/heads/watched", commit)
        named = ["--name", NAME, "--branch", "watched", "--config", str(settings)]
        subprocess.run([OPWATCH, "ingest", copy, *named], check=True, stdout=sys.stderr)

    if begun.exists() and begun.read_text() != start:
        sys.exit(f"{options.keep} holds a range that starts elsewhere")
    settings.write_text(SETTINGS.format_map(vars(options)))
    if not copy.exists():
        git(options.keep, "clone", "--quiet", "--bare", "--shared", str(options.clone), str(copy))
    if not begun.exists():
        (copy / "shallow").write_text(f"{start}\n")  # the worker would read years of history beside the runs
        up_to(end if options.singly else start)
        begun.write_text(start)
    up_to(end)


def judge_in_batches(python: str) -> None:
    from dashboard.models import Check
    from opwatch.embedded import embedded

    pending = Check.objects.filter(verdict="pending")
    with embedded() as stack:
        if pending.exists():
            stack.start_runners(["cpu"], python)
        while pending.exists():
            stack.keep_running()
            time.sleep(5)


def print_batches() -> None:
    from dashboard.models import Attempt, Check

    checks = list(Check.objects.select_related("change__head").order_by("change"))
    for check in checks:
        moves = list(check.moves.values_list("move", "before", "after", "case_id"))
        if moves or check.state != "unchanged":
            print(f"{check.change.head.sha[:10]} {check.state}: {check.change.title}")
            print(" ", check.reason, check.warning, dict(Counter(move for move, *_ in moves)))
            for move, before, after, case in moves[:MOST_NAMED]:
                print(f"  {move}: {case}, {before} to {after}")
    print(f"Verdicts: {dict(Counter(check.state for check in checks))}")
    print(f"Inferred from a batch: {sum(bool(check.inferred_from) for check in checks)} of {len(checks)}")
    runs, cases = Counter[str](), Counter[str]()
    for attempt in Attempt.objects.light().filter(state=Attempt.State.DONE).select_related("run"):
        kind = "repeats" if attempt.run.confirming else "some ops" if attempt.run.only_ops else "whole"
        runs[kind] += 1
        cases[kind] += len(attempt.report.cases) if attempt.report else 0
    print(f"Runs: {dict(runs)}, with the cases {dict(cases)}")


def judge_singly(changes: str, python: str, keyword: str) -> None:
    options = ["--python", python, "--tier", "quick", "-k", keyword, "--json"]
    verify = subprocess.run([OPWATCH, "verify", NAME, changes, *options], stdout=subprocess.PIPE, check=False)
    if not verify.stdout:
        sys.exit(verify.returncode)
    judged = json.loads(verify.stdout)["changes"]
    for each in judged:
        print(f"{each['commit'][:10]} {each['verdict']}, exercised {each['exercised']}: {each['title']}")
    for key in ("verdict", "exercised"):
        print(f"{key.capitalize()}: {dict(Counter(each[key] for each in judged))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=lambda typed: Path(typed).resolve())
    parser.add_argument("range", metavar="A..B", help="the changes after A, up to B")
    parser.add_argument("--python", required=True, help="the interpreter in which the framework runs")
    parser.add_argument("--keep", required=True, type=lambda typed: Path(typed).resolve(), metavar="FOLDER")
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--case-timeout", type=float, default=60, metavar="SECONDS")
    parser.add_argument("--singly", action="store_true", help="count the changes whose code was reached")
    parser.add_argument("-k", dest="keyword", default="", help="with --singly, cases whose id contains this")
    options = parser.parse_args()
    if len(ends := options.range.split("..")) != 2 or (options.keyword and not options.singly):
        parser.error("the range is A..B, and -k needs --singly")
    start, end = (git(options.clone, "rev-parse", "--verify", f"{each}^{{commit}}") for each in ends)
    python = interpreter_path(options.python)

    options.keep.mkdir(parents=True, exist_ok=True)
    os.environ |= {"OPWATCH_HOME": str(options.keep / "home"), "DJANGO_SETTINGS_MODULE": "opwatch.settings"}
    ingest(options, start, end)
    if options.singly:
        judge_singly(f"{start}..{end}", python, options.keyword)
    else:
        django.setup()
        judge_in_batches(python)
        print_batches()


if __name__ == "__main__":
    main()
