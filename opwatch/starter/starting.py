"""The steps of `opwatch init`, and what it says at each."""

import ast
import itertools
import shlex
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from dashboard import lacks
from dashboard.config import load_config
from dashboard.config_checks import declared_by
from dashboard.ingest.settings_file import read_settings
from dashboard.ingest.updating import recognise_preset
from opcheck.core.errors import BadInput
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.ops import OPS
from opcheck.running.adapter import read_adapter
from opcheck.running.framework import ImportFailed
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.suite import select
from opcheck.table import show_report
from opwatch.management.base import shown_progress
from opwatch.starter import files
from opwatch.starter.checkout import Checkout
from opwatch.starter.drafting import draft_for
from opwatch.starter.next_steps import next_steps, shown
from opwatch.starter.packages import Package, build_command, find_packages, named_package
from opwatch.starter.probe import open_probe
from runner.commands import CommandFailed
from runner.protocol import Recipe
from runner.runner_faults import excuse

FIRST_CASES = Selection(keyword="/basic")


class NotReady(Exception):
    """The message says what is lacking, and how to mend that."""


def start(options: Namespace) -> None:
    for code in filter(None, (options.to_tensor, options.to_numpy)):
        _require_expression(code)
    checkout = Checkout.find(options.path, options.python)
    folder = Path(shown(options.output or checkout.top))
    settings, adapter = folder / files.SETTINGS, folder / files.ADAPTER
    preset = recognise_preset(checkout.git, checkout.commit)
    if files.is_there(settings) and not options.force:
        _refuse_unused(options, settings, "package", "build", "to_tensor", "to_numpy")
        print(f"Trying {settings} as it is. --force writes a new one.")
        _try_stored(checkout, preset, settings)
    elif preset != "custom" and not options.package:
        _refuse_unused(options, None, "build", "to_tensor", "to_numpy")
        print(f"The preset {preset} fits, so no adapter is needed. --package NAME writes one all the same.")
        _try_stored(checkout, preset, None)
    else:
        _write_and_try(checkout, options, settings, adapter)


def _try_stored(checkout: Checkout, preset: str, settings: Path | None) -> None:
    overrides, adapter = read_settings(settings) if settings else ("", "")
    config = load_config(preset, overrides)
    found = list(lacks.in_settings(config, adapter))
    if any(each.need is lacks.Need.ADAPTER for each in found):
        raise NotReady(f"It names no adapter. `opwatch init --force` writes one, and keeps {settings}.old.")
    if found:
        raise NotReady(" ".join([*map(str, found), f"Put them in {files.SETTINGS}, and run this again."]))
    recipes = [each for each in config.recipes(adapter).values() if not (each.upload or each.wheel)]
    recipe = min(recipes, key=lambda each: each.backend != "cpu", default=None)
    if recipe is None:
        print("Its framework comes as wheels or its results as uploads, which only a server can try.")
        print(next_steps(checkout, None, settings))
        return
    package = (declared_by(adapter) if adapter else read_adapter(recipe.target)).packages[-1]
    with _prepared(checkout, recipe) as (launch, scratch):
        target = str(settings.parent / Path(config.adapter).expanduser()) if adapter and settings else ""
        _show_first_cases(replace(launch, target=target or recipe.target), package, scratch)
    print(next_steps(checkout, Package(package, recipe.import_from), settings))


def _write_and_try(checkout: Checkout, options: Namespace, settings: Path, adapter: Path) -> None:
    is_kept = files.is_there(adapter) and not options.force
    if is_kept:
        _refuse_unused(options, adapter, "package", "to_tensor", "to_numpy")
    package = _package(checkout, read_adapter(str(adapter)).packages[-1] if is_kept else options.package)
    text = files.settings_text(package.folder, options.build)
    recipe = load_config("custom", text).recipes(files.ADAPTER)["cpu"]
    with _prepared(checkout, recipe) as (launch, scratch):
        if is_kept:
            print(f"Keeping {adapter} as it is. --force writes a new one.")
        else:
            try:
                print(files.write(adapter, _drafted(launch, package, options, scratch)))
            except ImportFailed as failure:
                print(failure, file=sys.stderr)
                raise NotReady(_why_no_import(str(failure), package, checkout, options)) from None
        print(files.write(settings, text))
        _show_first_cases(replace(launch, target=str(adapter)), package.name, scratch)
    print(next_steps(checkout, package, settings))


def _package(checkout: Checkout, name: str | None) -> Package:
    found = find_packages(checkout.top, checkout.files)
    if name is None and not found:
        raise NotReady(
            "No Python package is among the files that git tracks. Commit it, or if a build makes it, run "
            "`opwatch init --package NAME --build COMMAND`."
        )
    package = found[0] if name is None else named_package(name, found)
    print(f"The package is {package.name}{'' if package.folder == '.' else f', in {package.folder}/'}.")
    if name is None and (others := [each.name for each in found[1:6] if each.ops]):
        print(f"If it should be {' or '.join(others)}, say so with --package.")
    return package


@contextmanager
def _prepared(checkout: Checkout, recipe: Recipe) -> Iterator[tuple[Launch, Path]]:
    print(f"Running it with {shown(Path(checkout.python))}.", flush=True)
    with tempfile.TemporaryDirectory(prefix="opwatch-init-", ignore_cleanup_errors=True) as folder:
        try:
            launch = checkout.prepare(recipe, Path(folder))
        except CommandFailed as error:
            raise NotReady(str(lacks.not_started(f"The build {error}."))) from None
        yield launch, Path(folder)


def _drafted(launch: Launch, package: Package, options: Namespace, scratch: Path) -> str:
    with open_probe(launch, package.name, scratch) as probe, shown_progress() as progress:
        draft = draft_for(probe, package, progress, options.to_tensor, options.to_numpy)
    if draft is None:
        raise NotReady(
            f"`{package.name}` imports, but no way was found to make a tensor of an array, run an op on it "
            f"and read it back. Say how, as in `opwatch init --to-tensor '{package.name}.Tensor(array)' "
            "--to-numpy 'tensor.numpy()'`, or name another package with `--package`."
        )
    print(f"Tensors: {draft.make}, in {', '.join(draft.dtypes)}.")
    print(f"Gradients: {'found' if draft.gradients else 'not found; the adapter says what to add'}.")
    hints = len(draft.entries) - len(draft.kept)
    left = f" {hints} more were found by name and did not agree; they are in comments." * bool(hints)
    print(f"Ops: {len(draft.kept)} of the suite's {len(OPS)} agree with their oracles.{left}")
    return draft.text(OPS)


def _why_no_import(error: str, package: Package, checkout: Checkout, options: Namespace) -> str:
    lack = lacks.not_imported(error, package.name)
    if options.build or "`build`" not in lack.remedy:
        return str(lack)
    command = ["opwatch", "init", *sys.argv[2:], "--build", build_command(checkout.top) or "COMMAND"]
    return f"{lack} To try one: `{shlex.join(command)}`"


def _show_first_cases(launch: Launch, package: str, scratch: Path) -> None:
    total, done = len(select(FIRST_CASES)), itertools.count(1)
    with shown_progress() as progress:
        report = run_suite(
            launch, FIRST_CASES, on_result=lambda _: progress("Running cases", next(done), total)
        )
    if report.import_error:
        print(report.import_error, file=sys.stderr)
    elif excuse(report, scratch.resolve(), ()):
        raise NotReady(str(lacks.no_package(package)))
    else:
        ran = {case.op for case in report.cases if case.status is not Status.UNSUPPORTED}
        print("\nThe first cases, which are each op's plainest:", flush=True)
        show_report(replace(report, cases=tuple(case for case in report.cases if case.op in ran)), Console())
    if lack := lacks.in_report(report, package):
        raise NotReady(str(lack))
    if any(case.status.fails for case in report.cases):
        print("An op means what PyTorch's does. A case that fails already blames no change.")
    print()


def _require_expression(code: str) -> None:
    try:
        ast.parse(code, mode="eval")
    except (SyntaxError, ValueError):
        raise BadInput(f"{code!r} is not a Python expression") from None


def _refuse_unused(options: Namespace, kept: Path | None, *names: str) -> None:
    if name := next((each for each in names if getattr(options, each)), None):
        cure = f"{kept} is there already: edit it, or add --force" if kept else "a preset fits: add --package"
        raise BadInput(f"--{name.replace('_', '-')} would have no effect, as {cure}")
