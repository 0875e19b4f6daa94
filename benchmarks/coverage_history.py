"""Assess a branch's latest changes as the worker does, and check what is stored against two cold scans.

    OPWATCH_HOME=HOME python -m benchmarks.coverage_history NAME [--changes 7000] [--year 2024]

NAME is an ingested repository with a scanner. Changes that are already assessed are not timed again.
"""

import argparse
import os
import re
import statistics
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import django

from changes.coverage.files import files_at, read_blobs
from changes.git import Git
from opcheck.registry.blobs import Blobs
from opcheck.registry.cells import Cell
from opcheck.registry.frameworks import take_inventory

if TYPE_CHECKING:
    from dashboard.models import Change

# Independent of the scan: the kernels that a file's text registers outright, and the usual suffixes.
_REGISTERED = re.compile(r"^PD_REGISTER_(?:STRUCT_)?KERNEL\w*\(\s*(\w+)", re.MULTILINE)
_SUFFIXES = re.compile(r"(_(double|triple|grad|raw|sr|coo|csr|dense|infer|strided))+$|^sparse_")


def cpu_seconds() -> float:
    """With git's."""
    return sum(os.times()[:4])


def cold_scan(git: Git, commit: str) -> set[tuple[Cell, str]]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    registry = take_inventory(files_at(git, commit), Blobs(partial(read_blobs, git)), ()).registry
    print(
        f"cold scan of {commit[:10]}: {time.perf_counter() - wall:.1f} s, {cpu_seconds() - cpu:.1f} s of CPU"
    )
    return {(cell, profile) for cell, site in registry.cells.items() for profile in site.profiles}


def replay(git: Git, changes: Sequence["Change"]) -> None:
    cells = cold_scan(git, changes[0].base)
    for change in changes:
        for move in change.assessment.moves.all():
            moved = {(move.cell, profile) for profile in move.profiles.split()}
            (cells.update if move.added else cells.difference_update)(moved)
    scanned = cold_scan(git, changes[-1].head.sha)
    print(f"stored against scanned: {len(cells ^ scanned)} of {len(scanned):,} cells of a build differ")


def touched_ops(git: Git, changes: Sequence["Change"]) -> None:
    named, counts = [], []
    for change in changes:
        paths = [each["path"] for each in change.diff.files if re.match(r"paddle/.*\.(cc|cu)$", each["path"])]
        specs = [f"{change.head.sha}:{path}" for path in paths if re.search("/(kernels|operators)/", path)]
        found = (
            git("cat-file", "--batch-check=%(objectname)", stdin="\n".join(specs).encode()) if specs else b""
        )
        blobs = re.findall(r"(?m)^[0-9a-f]{40,}$", found.decode())
        texts = (each.decode(errors="replace") for each in read_blobs(git, blobs).values()) if blobs else ()
        if files := [kernels for text in texts if (kernels := _REGISTERED.findall(text))]:
            ops = {_SUFFIXES.sub("", each.op) for each in change.assessment.ops.all()}
            named.append([any(_SUFFIXES.sub("", kernel) in ops for kernel in kernels) for kernels in files])
            counts.append(len(change.assessment.ops.all()))
    some, every = (sum(map(test, named)) / len(named) for test in (any, all))
    print(
        f"{len(named):,} pull requests edit a kernel's file: {some:.1%} name its op, {every:.1%} every file's"
    )
    print(f"the median one names {statistics.median(counts)} ops")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--changes", type=int, default=7000)
    parser.add_argument("--year", type=int, default=2024, help="of the pull requests whose ops are checked")
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "opwatch.settings"
    django.setup()
    from dashboard.coverage.assessing import assess_branch
    from dashboard.models import Branch, Change

    branch = Branch.objects.filter(repository__name=arguments.name).earliest("id")
    first = branch.length - arguments.changes
    latest = Change.objects.filter(placements__branch=branch, placements__position__gte=first)
    wall, cpu, done = time.perf_counter(), cpu_seconds(), 0
    batches = assess_branch(branch)
    while latest.filter(assessment=None).exists():
        done += next(batches)
    if done:
        wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
        print(f"{done:,} changes: {wall / done:.3f} s each, {cpu / done:.3f} s of CPU")

    changes = list(
        latest.order_by("placements__position")
        .select_related("head", "diff")
        .prefetch_related("assessment__moves", "assessment__ops")
    )
    git = branch.repository.git
    replay(git, changes)
    touched_ops(
        git,
        [each for each in changes if each.pull_request_id and each.head.committed_at.year == arguments.year],
    )


if __name__ == "__main__":
    main()
