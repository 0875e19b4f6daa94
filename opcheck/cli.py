"""The `opcheck` command."""

import argparse
import json
import math
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TextIO

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from opcheck import junit, signatures, table
from opcheck.core import report_json
from opcheck.core.errors import BadInput
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.core.verdict import Move, Verdict, compare
from opcheck.fuzz.printing import show_finds
from opcheck.fuzz.search import fuzz
from opcheck.gpu import commands as gpu_commands
from opcheck.op_files import ops_with
from opcheck.recorded import calls
from opcheck.recorded.cases import RecordedCase
from opcheck.recorded.recording import SOURCES, record
from opcheck.recorded.script import script as recorded_script
from opcheck.recorded.summary import show_summary, summary_json
from opcheck.running.framework import ImportFailed
from opcheck.running.launch import Launch
from opcheck.running.repro.script import script
from opcheck.running.repro.shrink import shrink
from opcheck.running.session import open_session, run_suite
from opcheck.suite import AnyCase, find, find_recorded, select_all
from opcheck.targets import TARGETS

# Each holds a framework in memory.
MOST_DEFAULT_JOBS = 8
CASES_A_JOB = 500
CASE_SECONDS, EXAMPLE_SECONDS, SCRIPT_SECONDS = 60, 30, 1800


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(message)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        return int(arguments.command(arguments))
    except BadInput as error:
        print("opcheck:", *str(error).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Or the interpreter complains again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _run(arguments: argparse.Namespace) -> int:
    selection = replace(_selection(arguments), seed=arguments.seed)
    launch, total = _launch(arguments), len(select_all(selection, arguments.ops, arguments.calls))
    jobs = _default_jobs(launch, total) if arguments.jobs is None else arguments.jobs
    with ExitStack() as stack:
        log = stack.enter_context(_create(arguments.log)) if arguments.log else None
        xml = stack.enter_context(_create(arguments.junit)) if arguments.junit else None
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            task, ops = progress.add_task("starting", total=total), set()

            def advance(result: CaseResult) -> None:
                if not console.is_terminal and result.op not in ops:
                    print(f"{progress.tasks[0].completed:.0f}/{total} {result.op}", file=sys.stderr)
                ops.add(result.op)
                progress.update(task, advance=1, description=result.op)

            report = run_suite(launch, selection, log=log, on_result=advance, jobs=jobs)
        if xml:
            xml.write(junit.dumps(report))
    if report.import_error:
        if arguments.json:
            # A CI step can still upload this, and the broken import is then judged.
            print(report_json.dumps(report))
        raise _cannot_import(launch, report.import_error)
    if arguments.json:
        print(report_json.dumps(report))
    else:
        table.show_report(report, Console())
    return any(case.status.fails for case in report.cases)


def _selection(arguments: argparse.Namespace) -> Selection:
    tier, ops = Tier(arguments.tier), tuple(arguments.op)
    return Selection(tier, arguments.keyword, ops=ops, basic_calls=arguments.basic_calls)


def _default_jobs(launch: Launch, cases: int) -> int:
    """A GPU is one device, and a few cases do not pay for importing the framework again."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(min(cores, MOST_DEFAULT_JOBS, cases // CASES_A_JOB), 1) if launch.device == "cpu" else 1


def _fuzz(arguments: argparse.Namespace) -> int:
    launch = _launch(arguments)
    with ExitStack() as stack:
        log = stack.enter_context(_create(arguments.log)) if arguments.log else None
        console = Console(stderr=True)
        status = stack.enter_context(console.status("starting"))
        report = fuzz(
            launch,
            arguments.seconds,
            ops=arguments.op,
            seed=arguments.seed,
            log=log,
            on_case=lambda op: status.update(op.name),
        )
    if report.import_error:
        raise _cannot_import(launch, report.import_error)
    if not report.drawn:
        raise BadInput(f"{launch.target} could run none of the drawn cases; `opcheck run` shows why.")
    if arguments.json:
        print(report_json.dumps(report))
    else:
        show_finds(report, Console())
    return bool(report.cases)


def _record(arguments: argparse.Namespace) -> int:
    source = arguments.source if arguments.source in SOURCES else Path(arguments.source)
    if not arguments.output.parent.is_dir() or arguments.output.is_dir():
        raise BadInput(f"Cannot write {arguments.output}: it must be a file in a folder that exists.")
    launch = _launch(arguments, SCRIPT_SECONDS if isinstance(source, Path) else EXAMPLE_SECONDS)
    with ExitStack() as stack:
        log = stack.enter_context(_create(arguments.log)) if arguments.log else None
        status = stack.enter_context(Console(stderr=True).status("starting"))
        try:
            recording = record(
                launch,
                source,
                values=arguments.values,
                jobs=arguments.jobs or _default_jobs(launch, MOST_DEFAULT_JOBS * CASES_A_JOB),
                log=log,
                on_progress=lambda name: status.update(Text(name)),
            )
        except ImportFailed as failure:
            raise _cannot_import(launch, str(failure)) from failure
    if not recording.calls:
        why = next((f"{each.name}: {each.reason}" for each in recording.left_out), "it has no example")
        raise BadInput(f"No call was recorded from {source}. {why}")
    with _create(arguments.output) as file:
        file.write(calls.dumps(recording.calls))
    if arguments.json:
        print(summary_json(recording, arguments.output))
    else:
        show_summary(recording, arguments.output, Console())
    return 0


def _repro(arguments: argparse.Namespace) -> int:
    launch, case = _launch(arguments), _case(arguments)
    try:
        with open_session(launch, Selection(), None, None) as session:
            finding, _ = session.examine(case)
            # A recorded call that is now refused is a regression too.
            is_refused = isinstance(case, RecordedCase) and finding.status is Status.UNSUPPORTED
            if not (finding.status.fails or finding.status is Status.IMPRECISE or is_refused):
                print(
                    f"Nothing to reproduce: {case.id} is {finding.status}. {finding.message}", file=sys.stderr
                )
                return 1
            if isinstance(case, RecordedCase):
                text = recorded_script(launch, case, finding)
            else:
                print(f"Shrinking from {case.shape}", file=sys.stderr)
                case, finding = shrink(case, finding, lambda smaller: session.examine(smaller)[0])
                text = script(launch, case, finding)
    except ImportFailed as failure:
        raise _cannot_import(launch, str(failure)) from failure
    print(f"Still {finding.status} at {case.shape}: {finding.message}", file=sys.stderr)
    with _create(arguments.output) if arguments.output else nullcontext(sys.stdout) as file:
        file.write(text)
    return 0


def _case(arguments: argparse.Namespace) -> AnyCase:
    if is_api(arguments.case.partition("/")[0]):
        return find_recorded(
            arguments.case, calls.load(arguments.calls) if arguments.calls else (), arguments.seed
        )
    return find(arguments.case, arguments.seed, arguments.ops)


def _cannot_import(launch: Launch, import_error: str) -> BadInput:
    cause = import_error.rpartition("\n")[2]
    return BadInput(f"{launch.python} cannot import the framework of {launch.target}: {cause}")


def _compare(arguments: argparse.Namespace) -> int:
    base, head = _load(arguments.base), _load(arguments.head)
    if base.suite and head.suite and (base.suite, base.selection.seed) != (head.suite, head.selection.seed):
        print(
            "The suite's version or the seed differs, so a case may have had other inputs.", file=sys.stderr
        )
    comparison = compare(base, head)
    if arguments.json:
        moves = {move.value: comparison.ids(move) for move in Move if move is not Move.FLAKY}
        print(json.dumps({"verdict": comparison.verdict, **moves}))
    else:
        table.show_comparison(comparison, Console())
    return comparison.verdict is Verdict.REGRESSION


def _list(arguments: argparse.Namespace) -> int:
    cases = select_all(_selection(arguments), arguments.ops, arguments.calls)
    if arguments.json:
        print(json.dumps({"cases": [{"id": case.id, "shape": case.shape} for case in cases]}))
    else:
        print(*(case.id for case in cases), sep="\n")
    return 0


def _ops(arguments: argparse.Namespace) -> int:
    print((signatures.as_json if arguments.json else signatures.as_text)(ops_with(arguments.ops)))
    return 0


def _launch(arguments: argparse.Namespace, timeout: float = CASE_SECONDS) -> Launch:
    timeout = timeout if arguments.timeout is None else arguments.timeout
    if malformed := [pair for pair in arguments.env if pair.find("=") < 1]:
        raise BadInput(f"--env takes NAME=VALUE, not {malformed[0]!r}.")
    if not timeout > 0:
        raise BadInput("--timeout must be more than 0 seconds.")
    return Launch(
        arguments.target,
        arguments.python,
        arguments.device,
        arguments.mode,
        paths=tuple(arguments.path),
        env=dict(pair.split("=", 1) for pair in arguments.env),
        cache=arguments.cache,
        case_timeout=timeout,
        sanitize=arguments.sanitize,
        ops_file=arguments.ops,
        calls_file=arguments.calls,
    )


def _load(path: Path) -> Report:
    try:
        with path.open("rb") as file:
            return report_json.loads(file.read(report_json.MAX_BYTES + 1))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _create(path: Path) -> TextIO:
    try:
        return path.open("w", encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error


def build_parser() -> Parser:
    output = Parser(add_help=False)
    output.add_argument("--json", action="store_true", help="print one JSON value")

    own = Parser(add_help=False)
    own.add_argument("--ops", type=Path, metavar="FILE", help="add the ops in this file's list OPS")

    recorded = Parser(add_help=False)
    recorded.add_argument("--calls", type=Path, metavar="FILE", help="add the cases of these recorded calls")

    named = Parser(add_help=False)
    named.add_argument(
        "--op", action="append", default=[], metavar="NAME", help="only this op; may be repeated"
    )

    cases = Parser(add_help=False, parents=[named, recorded])
    cases.add_argument(
        "--tier", choices=[tier.value for tier in Tier], default="quick", help="default: quick"
    )
    cases.add_argument("-k", dest="keyword", default="", metavar="TEXT", help="cases whose id contains TEXT")
    cases.add_argument("--basic-calls", action="store_true", help="of the calls, only each API's basic cases")

    framework = Parser(add_help=False)
    add = framework.add_argument
    add("--target", required=True, metavar="NAME", help=f"{', '.join(TARGETS)}, or an adapter file")
    add("--python", default=sys.executable, metavar="PATH", help="the framework's interpreter")
    add("--device", default="cpu", help="cpu, cuda, rocm, or a label that the adapter knows (default: cpu)")
    add("--mode", default="eager", help="eager, amp, compiled or onednn, where the target has it")
    add("--path", action="append", default=[], type=Path, metavar="DIR", help="import from this checkout")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="set a variable for the framework")
    add("--cache", type=Path, metavar="DIR", help="keep the framework's compiled kernels here")
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"for a case ({CASE_SECONDS}), an example ({EXAMPLE_SECONDS}) or a script ({SCRIPT_SECONDS})",
    )
    add("--seed", type=_seed, default=0, metavar="N", help="draw other inputs for the same cases")

    session = Parser(add_help=False, parents=[framework, own, output])
    add = session.add_argument
    add("--log", type=Path, metavar="FILE", help="save the framework's output and tracebacks")
    add("--sanitize", action="store_true", help="run the framework under compute-sanitizer")

    parser = Parser(
        prog="opcheck",
        description="Holds a framework's operators against reference results.",
        epilog="Bad input exits 2 with one line. With --json, standard output is one JSON value.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser(
        "run",
        parents=[session, cases],
        help="run the suite on a framework",
        description="Run cases, and show the failures and a table by op. Exits 1 if a case fails.",
        epilog="A framework that does not import exits 2, and --json still prints a report that says so.",
    )
    run.add_argument("--junit", type=Path, metavar="FILE", help="save the report as JUnit XML")
    run.add_argument(
        "--jobs",
        type=int,
        metavar="N",
        help=f"processes that share the cases (default on a CPU: one a core, up to {MOST_DEFAULT_JOBS})",
    )
    run.set_defaults(command=_run)
    search = commands.add_parser(
        "fuzz",
        parents=[session, named],
        help="try random cases for some time",
        description=(
            "Draw random cases, and report one small failing case for each cause. Exits 1 on a find, and 2 "
            "if no drawn case could run."
        ),
        epilog=(
            "The JSON is a report whose `cases` are the finds. Shrinking and repeating the last finds comes "
            "on top of --seconds."
        ),
    )
    search.add_argument("--seconds", type=_seconds, default=60, help="how long to draw cases (default: 60)")
    search.set_defaults(command=_fuzz, calls=None)
    listen = commands.add_parser(
        "record",
        parents=[framework, output],
        help="record a framework's own calls",
        description="Record the calls in a framework's examples, as cases for ops that have no oracle.",
        epilog=(
            "SOURCE is `docs` for the examples in docstrings, `opinfo` for PyTorch's OpInfo database, or a "
            "path. A folder, or a file named as a test, is run by pytest or else unittest. An example that "
            "raises, crashes, uses the network or times out is left out, and the summary says why."
        ),
    )
    add = listen.add_argument
    add(
        "--from", dest="source", required=True, metavar="SOURCE", help="docs, opinfo, or your script or tests"
    )
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the file of calls to write")
    add("--values", action="store_true", help="keep the values of your script's small tensors")
    add("--jobs", type=int, choices=range(1, 65), metavar="N", help="processes that share the examples")
    add("--log", type=Path, metavar="FILE", help="save the framework's output")
    listen.set_defaults(command=_record, sanitize=False, ops=None, calls=None)
    repro = commands.add_parser(
        "repro",
        parents=[framework, own, recorded],
        help="write a script that shows a failure",
        description=(
            "Shrink a failing or imprecise case, and write a script that needs only the framework and NumPy. "
            "Exits 1 if there is nothing to reproduce."
        ),
        epilog="The script fails while the fault is there. A recorded call is not shrunk.",
    )
    repro.add_argument("case", metavar="CASE", help="its id, as `opcheck list` prints it")
    repro.add_argument("-o", "--output", type=Path, metavar="FILE", help="standard output by default")
    repro.set_defaults(command=_repro, sanitize=False)
    judge = commands.add_parser(
        "compare",
        parents=[output],
        help="judge one report against another",
        description=(
            "List what regressed and what was fixed, without repeating any case. Exits 1 on a regression."
        ),
        epilog=(
            "The JSON has `verdict` and the id lists `regressed`, `fixed`, `not_checked`, `fails_otherwise`, "
            "`already_failing`, `newly_supported`, `more_precise`, `results_changed` and `bits_changed`."
        ),
    )
    judge.add_argument("base", type=Path, metavar="BASE.json", help="the report from before the change")
    judge.add_argument("head", type=Path, metavar="HEAD.json", help="the report from after it")
    judge.set_defaults(command=_compare)
    ids = commands.add_parser(
        "list", parents=[cases, own, output], help="show the cases", description="Print the cases' ids."
    )
    ids.set_defaults(command=_list)
    ops = commands.add_parser(
        "ops",
        parents=[own, output],
        help="show the ops and their arguments",
        description="Print the function that an adapter defines for each op.",
    )
    ops.set_defaults(command=_ops)
    gpu_commands.add_to(commands, output)
    return parser


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError("must be a finite number above 0")


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise argparse.ArgumentTypeError("must be a whole number of at most 18 digits")
    return int(text)
