"""`opcheck compile` and `opcheck bench`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from rich.console import Console

from opcheck.errors import BadInput
from opcheck.gpu import bench, build
from opcheck.gpu.binary import CompileError
from opcheck.gpu.target import BACKENDS
from opcheck.launch import Launch

# Inductor's first compilation starts its workers and builds its launcher.
COMPILE_SECONDS = 300


def add_to(commands: Any, output: argparse.ArgumentParser) -> None:
    parser = commands.add_parser("compile", parents=[output], help="compile every reference kernel")
    parser.add_argument("--arch", required=True, help="such as sm_90 or gfx90a; no GPU is needed")
    parser.set_defaults(command=_compile)

    parser = commands.add_parser(
        "bench", parents=[output], help="time the reference kernels beside their peers"
    )
    add = parser.add_argument
    add("--device", choices=BACKENDS, default="cuda")
    add("--python", default=sys.executable, metavar="PATH", help="an interpreter that has PyTorch")
    add("-k", dest="keyword", default="", metavar="TEXT", help="cases whose id contains TEXT")
    add("--size", type=int, default=512, metavar="MIB", help="the size of each tensor")
    add("-o", "--output", type=Path, default=Path("opcheck-bench.json"), metavar="FILE", help="save here")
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
    results = bench.bench(launch, cases, tell=lambda line: print(line, file=sys.stderr))
    if arguments.json:
        print(json.dumps(results))
    else:
        Console(width=None if sys.stdout.isatty() else 120).print(bench.table_of(results))
    try:
        arguments.output.write_text(json.dumps(results, indent=1) + "\n")
    except OSError as error:
        raise BadInput(f"Cannot write {arguments.output}: {error.strerror}.") from error
    return 0
