"""Merges and pull requests go through the production stack while one fault after another strikes it.

The runs are real ones of a toy framework, and GitHub is the tests' stand-in, which sends each webhook once.
The seed fixes the changes, and with them the verdicts that are due; `--calm` shows that an undisturbed run
gives those. Exits 1 on any other verdict, even for a moment, and if a kind of fault never struck.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from benchmarks.fault_kinds import FAULTS, Hits
from benchmarks.fault_project import ROUTES, Planned, endless_changes
from benchmarks.fault_site import Site, started_site

MOST_PENDING = 4
"""Changes come only as fast as they are judged, so that faults meet every stage."""


def plan(options: argparse.Namespace) -> list[tuple[str, list[Planned]]]:
    """Faults, each with its share of the changes. Every kind has its turn before any has another."""
    kinds, chance, changes = (
        options.only or list(FAULTS),
        random.Random(options.seed),
        endless_changes(options.seed),
    )
    turns: list[tuple[str, list[Planned]]] = []
    order: list[str] = []
    while len(turns) < len(kinds) or sum(each.runs for _, share in turns for each in share) < options.runs:
        share: list[Planned] = []
        while len(share) < len(ROUTES) or sum(each.runs for each in share) < options.every:
            share.append(next(changes))
        order = order or chance.sample(kinds, len(kinds))
        turns.append((order.pop(), share))
    return turns


def disturb(site: Site, turns: list[tuple[str, list[Planned]]], *, calm: bool) -> dict[str, list[Hits]]:
    """By kind, the hits of each turn."""
    hits, started = defaultdict(list), time.monotonic()
    for kind, share in turns:
        site.until(lambda: len(site.project.unjudged()) <= MOST_PENDING, leases=60)
        push = partial(site.project.push, share)
        if calm:
            push()
            continue
        try:
            hits[kind].append(FAULTS[kind](site, push))
        except TimeoutError:
            hits[kind].append({"hits in time": 0})
        print(f"{time.monotonic() - started:4.0f} s  {kind}: {hits[kind][-1]}", file=sys.stderr)
    return hits


def run(folder: Path, options: argparse.Namespace) -> list[str]:
    with started_site(folder, options.lease, options.seed) as site:
        hits = disturb(site, plan(options), calm=options.calm)
        with suppress(TimeoutError):
            site.until(lambda: not site.project.unjudged(), leases=60)
            site.until(lambda: not site.project.mistakes(), leases=10)
        mistakes = site.mistakes + site.project.mistakes()
        for kind, turns in sorted(hits.items()):
            struck = [Counter(each) for each in turns if all(each.values())]
            total = ", ".join(f"{what} {count}" for what, count in sum(struck, Counter[str]()).items())
            print(f"{kind}: struck {len(struck)} of {len(turns)} times; {total}")
            mistakes += [f"{kind} never struck"] * (not struck)
        states = site.stack.query("SELECT state, count(*) FROM dashboard_attempt GROUP BY 1 ORDER BY 1")
        [(cases,)] = site.stack.query(
            "SELECT coalesce(max(passed + failing), 0) FROM dashboard_opsummary WHERE op = 'sum'"
        )
        print(f"Attempts: {dict(states)}; a whole run computes {cases} cases")
        print(*site.project.summary(), sep="\n")
        print(f"Deadlocks: {(site.stack.postgres.folder / 'log').read_text().count('deadlock detected')}")
        print(f"Mistakes: {len(mistakes)}")
    return mistakes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="at least; 0 gives each kind of fault one turn")
    parser.add_argument("--every", type=int, default=0, help="runs between faults (default: four changes')")
    parser.add_argument("--only", action="append", choices=FAULTS, metavar="FAULT", help=", ".join(FAULTS))
    parser.add_argument("--lease", type=int, default=10, help="seconds; raise it on a busy host")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calm", action="store_true", help="the same changes, and no faults")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder in which the logs stay")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            sys.exit("\n".join(run((options.keep or Path(scratch)).resolve(), options)) or None)
        except pytest.skip.Exception as reason:
            sys.exit(f"The fault run needs disks of its own, and {reason}.")


if __name__ == "__main__":
    main()
