"""Random one-line faults in tinygrad: which does the quick tier catch, and which its own test_ops.py?

    python -m benchmarks.suite_peer CHECKOUT --python PYTHON --keep FOLDER [--faults 40] [--seed 0]

PYTHON needs torch and numpy, and clang must be on PATH. CHECKOUT is only read. Results are added to FOLDER,
and the same command goes on where it stopped, and tries again what ran out of time.

The draw looks at neither suite. A fault's op is the public method that holds it, or the nearest that use its
helper or its gradient rule. Each suite runs its ops or tests that use that method, and catches the fault when
something that works without it fails with it.
"""

import argparse
import ast
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

from benchmarks.suite_peer_faults import Fault, draw
from opcheck.core.selection import Selection
from opcheck.ops import OPS
from opcheck.registry.calls import names_used
from opcheck.registry.python import phrases, squash
from opcheck.running.bindings import source_of_binding
from opcheck.running.framework import ImportFailed
from opcheck.running.launch import Launch
from opcheck.running.session import open_session
from opcheck.suite import select, suite_version

# test_ops.py leaves random numbers to another file, so their code gets no faults.
SOURCES = ("creation", "dtype", "elementwise", "gradient", "movement", "op", "reduce")
CHILD = Path(__file__).with_name("suite_peer_tests.py")
ITEM_SECONDS = 300
"""For one case or test, after which it has failed."""

Judge = Callable[[str], str]
"""Says of a case or a test that it "works", "fails" or is "skipped"."""


class Suite(NamedTuple):
    name: str
    version: str
    items_for: Callable[[Sequence[str]], list[str]]
    opened: Callable[[Path], AbstractContextManager[Judge]]


@dataclass(frozen=True)
class Outcome:
    caught_by: str
    ran: int
    of: int

    @property
    def is_cut_short(self) -> bool:
        return not self.caught_by and self.ran < self.of


def using(methods: Sequence[str], functions: dict[str, ast.AST]) -> list[str]:
    """Those that are named after one of the methods, and then the others that use one."""

    def uses(function: ast.AST) -> bool:
        owners = (each for each in ast.walk(function) if isinstance(each, ast.Lambda | ast.FunctionDef))
        tensors = {argument.arg for each in owners for argument in each.args.args} - {"self"}
        return any(name.rpartition(".")[2] in methods for name in names_used(function, tensors, ("torch",)))

    named = {name for name in functions if phrases(name.rpartition(".")[2]) & set(map(squash, methods))}
    return [*sorted(named), *(name for name in functions if name not in named and uses(functions[name]))]


def our_suite(python: str, keep: Path) -> Suite:
    bound = [op for op in OPS if "tinygrad" in op.bindings]
    bindings: dict[str, ast.AST] = {op.name: ast.parse(source_of_binding(op, "tinygrad")) for op in bound}
    cases = {case.id: case for case in select(Selection())}

    def items_for(methods: Sequence[str]) -> list[str]:
        return [id for op in using(methods, bindings) for id, case in cases.items() if case.op.name == op]

    @contextmanager
    def opened(tree: Path) -> Iterator[Judge]:
        launch = Launch("tinygrad", python, paths=(tree,), cache=keep / "cache", case_timeout=ITEM_SECONDS)

        def judge(id: str) -> str:
            [result] = session.results([cases[id]])
            return "works" if result.status.works else "fails" if result.status.fails else "skipped"

        with ExitStack() as stack:
            try:
                session = stack.enter_context(open_session(launch, Selection(), None, None))
            except ImportFailed:
                yield lambda _: "fails"
            else:
                yield judge

    return Suite("opcheck", suite_version(), items_for, opened)


def their_suite(python: str, keep: Path, tests: Path) -> Suite:
    functions: dict[str, ast.AST] = {
        f"{owner.name}.{each.name}": each
        for owner in ast.parse(tests.read_text()).body
        if isinstance(owner, ast.ClassDef)
        for each in owner.body
        if isinstance(each, ast.FunctionDef) and each.name.startswith("test")
    }

    @contextmanager
    def opened(tree: Path) -> Iterator[Judge]:
        command = [python, "-P", str(CHILD), str(tests), str(ITEM_SECONDS)]
        settings = {"PYTHONPATH": str(tree), "XDG_CACHE_HOME": str(keep / "cache"), "PYTHONHASHSEED": "0"}
        environment = os.environ | settings | {"DEV": "CPU", "OMP_NUM_THREADS": "1"}
        with ExitStack() as stack:
            log = stack.enter_context((keep / "test_ops.log").open("a"))

            @cache
            def child() -> Popen[bytes]:
                return stack.enter_context(
                    Popen(command, 0, stdin=PIPE, stdout=PIPE, stderr=log, env=environment)
                )

            def judge(name: str) -> str:
                process = child()
                assert process.stdin is not None
                assert process.stdout is not None
                process.stdin.write(f"{name}\n".encode())
                if not (verdict := process.stdout.readline().decode().strip()):
                    child.cache_clear()
                return verdict or "fails"

            yield judge

    return Suite("test_ops.py", "", partial(using, functions=functions), opened)


def hunt(items: list[str], faulty: Judge, sound: Judge, seconds: float) -> Outcome:
    """Stops at the first catch. The sound tree is asked only about what fails."""
    deadline = time.monotonic() + seconds
    for ran, item in enumerate(items):
        if time.monotonic() > deadline:
            return Outcome("", ran, len(items))
        if faulty(item) == "fails" and sound(item) == "works":
            return Outcome(item, ran + 1, len(items))
    return Outcome("", len(items), len(items))


def outcomes(
    suite: Suite, faults: Iterable[Fault], options: argparse.Namespace, wanted: bool
) -> dict[Fault, Outcome]:
    """Those that are stored, and if `wanted` the others too."""
    store, tree = options.keep / f"{suite.name}.jsonl", options.keep / f"faulty-{suite.name}"
    stored = dict(map(json.loads, store.read_text().splitlines())) if store.exists() else {}
    found = {}
    with ExitStack() as stack:
        sound = cache(lambda: stack.enter_context(suite.opened(options.checkout)))
        for fault in faults:
            key = f"{suite.version} {fault.methods} {fault}"
            if wanted and (key not in stored or Outcome(**stored[key]).is_cut_short):
                shutil.rmtree(tree, ignore_errors=True)
                shutil.copytree(options.checkout / "tinygrad", tree / "tinygrad")
                (tree / fault.path).write_text(fault.planted_in((tree / fault.path).read_text()))
                with suite.opened(tree) as faulty:
                    items = suite.items_for(fault.methods)
                    stored[key] = vars(hunt(items, faulty, lambda item: sound()(item), options.seconds))
                with store.open("a") as lines:
                    print(json.dumps([key, stored[key]]), file=lines)
                print(suite.name, fault, stored[key], file=sys.stderr)
            if key in stored:
                found[fault] = Outcome(**stored[key])
    return found


def summarise(faults: list[Fault], results: dict[str, dict[Fault, Outcome]]) -> None:
    done = [fault for fault in faults if all(fault in own for own in results.values())]
    catchers = {fault: [name for name, own in results.items() if own[fault].caught_by] for fault in done}
    caught = [fault for fault in done if catchers[fault]]
    print(f"Both have tried {len(done)} of {len(faults)} faults, and either catches {len(caught)}.")
    for name, own in results.items():
        count = sum(name in catchers[fault] for fault in caught)
        late = sum(own[fault].is_cut_short for fault in done)
        print(f"{name} catches {count} ({count / max(1, len(caught)):.0%}), and ran out of time on {late}.")
    for who in ([], *([name] for name in results)):
        print(f"\nCaught by {f'{who[0]} alone' if who else 'neither'}:")
        for fault in (each for each in done if catchers[each] == who):
            told = (own[fault].caught_by or f"{name} ran {own[fault].ran}" for name, own in results.items())
            print(f"  {fault}\n    in {', '.join(fault.methods)}; {'; '.join(told)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=lambda text: Path(text).resolve())
    parser.add_argument("--python", required=True)
    parser.add_argument("--keep", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--faults", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=900, help="after which a suite starts nothing more")
    parser.add_argument("--only", choices=["opcheck", "test_ops.py", "neither"], help="run only this suite")
    options = parser.parse_args()
    paths = [f"tinygrad/mixin/{name}.py" for name in SOURCES]
    tests = min(options.checkout.glob("test/**/test_ops.py"), default=None)
    if tests is None or not all((options.checkout / path).exists() for path in paths):
        parser.error(f"{options.checkout} needs a test_ops.py under test/, and {', '.join(paths)}")
    options.keep.mkdir(parents=True, exist_ok=True)
    faults = draw(
        {path: (options.checkout / path).read_text() for path in paths}, options.faults, options.seed
    )
    suites = our_suite(options.python, options.keep), their_suite(options.python, options.keep, tests)
    summarise(
        faults,
        {each.name: outcomes(each, faults, options, options.only in (None, each.name)) for each in suites},
    )


if __name__ == "__main__":
    main()
