"""`opcheck compile` and `opcheck bench`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from opcheck.core.case import Case
from opcheck.core.errors import BadInput
from opcheck.gpu import bench, build, tuning
from opcheck.gpu.binary import CompileError
from opcheck.gpu.target import BACKENDS
from opcheck.gpu.tuner import Contest, tune
from opcheck.running.large.slab_session import open_station
from opcheck.running.launch import Launch

# Inductor's first compilation starts its workers and builds its launcher.
COMPILE_SECONDS = 300


def add_to(commands: Any, output: argparse.ArgumentParser) -> None:
    parser = commands.add_parser(
        "compile",
        parents=[output],
        help="compile every reference kernel",
        description="Compile the reference kernels. Exits 1 if one does not compile, or spills.",
        epilog="The JSON lists each kernel's `name`, `registers` and `spilled_bytes`.",
    )
    parser.add_argument("--arch", required=True, help="such as sm_90 or gfx90a; no GPU is needed")
    parser.set_defaults(command=_compile)

    parser = commands.add_parser(
        "bench",
        parents=[output],
        help="time the reference kernels beside their peers",
        description=(
            "Time the reference kernels beside a device copy and PyTorch. A rate is the median of 15 runs "
            "with a cold L2, over the bytes that must move. Exits 1 if a tuning candidate is wrong."
        ),
        epilog=(
            "The JSON has `device`, `architecture`, `torch`, `tuned` and `cases`: each an `id`, a `shape`, "
            "and GB/s for `reference`, `copy`, `eager` and `compiled`, or null for a peer that did not run. "
            "--tune adds `tuning`: each an `id`, the `chosen` one, and `candidates` with `name`, `seconds` "
            "and `fault`."
        ),
    )
    add = parser.add_argument
    add("--device", choices=BACKENDS, default="cuda", help="default: cuda")
    add("--python", default=sys.executable, metavar="PATH", help="an interpreter that has PyTorch")
    add("-k", dest="keyword", default="", metavar="TEXT", help="cases whose id contains TEXT")
    add("--size", type=int, default=512, metavar="MIB", help="the size of each tensor (default: 512)")
    add("--tune", action="store_true", help="first find the fastest kernels for this GPU, and keep that")
    add("--no-peers", action="store_true", help="leave PyTorch out")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("opcheck-bench.json"),
        metavar="FILE",
        help="default: %(default)s",
    )
    parser.set_defaults(command=_bench)


def _compile(arguments: argparse.Namespace) -> int:
    compiler = build.compiler_for(arguments.arch)
    try:
        entries = dict(build.compile_all(compiler))
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    spills = {name: entry.spilled for name, entry in entries.items() if entry.spilled}
    if arguments.json:
        kernels = [
            {"name": name, "registers": entry.registers, "spilled_bytes": entry.spilled}
            for name, entry in entries.items()
        ]
        print(json.dumps({"architecture": arguments.arch, "compiler": compiler.version, "kernels": kernels}))
    else:
        for name, spilled in spills.items():
            print(f"{name} spills {spilled} bytes a thread")
        reported = all(entry.registers for entry in entries.values())
        outcome = f"{len(spills)} spill" if reported else "the compiler does not report spills"
        print(f"{len(entries)} kernels compiled for {arguments.arch} with {compiler.version}; {outcome}.")
    return bool(spills)


def _bench(arguments: argparse.Namespace) -> int:
    if arguments.size < 1:
        raise BadInput("--size must be at least 1 MiB.")
    if not (cases := list(bench.bench_cases(arguments.size << 20, arguments.keyword))):
        raise BadInput(f"No benchmark matches {arguments.keyword!r}.")
    if arguments.output.is_dir() or not arguments.output.parent.is_dir():
        raise BadInput(f"Cannot write {arguments.output}: it is a folder, or is not in one.")
    launch = Launch("torch", arguments.python, arguments.device, case_timeout=COMPILE_SECONDS)
    contests = _tune(launch, cases) if arguments.tune else []
    results = bench.bench(launch, cases, _tell, () if arguments.no_peers else bench.MODES)
    if arguments.tune:
        results["tuning"] = list(map(_described, contests))
    if arguments.json:
        print(json.dumps(results))
    else:
        Console(width=None if sys.stdout.isatty() else 120).print(bench.table_of(results))
    try:
        arguments.output.write_text(json.dumps(results, indent=1) + "\n")
    except OSError as error:
        raise BadInput(f"Cannot write {arguments.output}: {error.strerror}.") from error
    return any(attempt.fault for contest in contests for attempt in contest.attempts)


def _tune(launch: Launch, cases: Sequence[Case]) -> list[Contest]:
    contests = []
    with open_station(launch) as station:
        assert station.device, "--device is a GPU"
        path = tuning.path_for(station.device.target.architecture)
        try:
            for contest in tune(station.device, cases):
                contests.append(contest)
                for attempt in (each for each in contest.attempts if each.fault):
                    _tell(f"{contest.case.id}: {attempt.candidate.name} is wrong: {attempt.fault}")
                _tell(f"{contest.case.id}: {contest.winner.name if contest.winner else 'none is right'}")
        except OSError as error:
            raise BadInput(f"Cannot write {path}: {error.strerror}.") from error
    _tell(f"The choices are in {path}")
    return contests


def _described(contest: Contest) -> dict[str, Any]:
    return {
        "id": contest.case.id,
        "chosen": contest.winner and contest.winner.name,
        "candidates": [
            {"name": each.candidate.name, "seconds": each.seconds, "fault": each.fault}
            for each in contest.attempts
        ],
    }


def _tell(line: str) -> None:
    print(line, file=sys.stderr)
