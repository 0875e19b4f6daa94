import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from django.conf import settings

from changes.git import Git
from changes.split.clues import complaint
from changes.split.committing import check_branch_name
from changes.split.plan_file import read_plan, write_plan
from changes.split.plans import PlanError
from changes.split.printing import as_text, note
from changes.split.proving import FEWEST_CHECKS, MOST_CHECKS, Proof, prove
from changes.split.splitting import Split, Splitter, open_change
from changes.split.stack import Limits, Stack
from changes.split.trials import Answer, Step
from dashboard.coverage.revisions import commit_named
from opcheck.core.errors import BadInput
from opwatch.management.base import OpwatchCommand
from opwatch.step_checks import shell_check

_CHECK_SECONDS = 3600
_SHOWN_LINES = 20


class Command(OpwatchCommand):
    help = "Split a change into a stack of parts that can be reviewed one by one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = (
            "With --check it exits 1 unless every step is proven. The JSON has `base`, `head`, `note`, "
            "`topics`, `check` (null, or `checks` and `obstacle`) and `parts` in stack order. A part has "
            "`title`, `reason`, `name` (of its patch and branch), `kind`, `quick`, `topic` and `depends_on` "
            "(indices from 0), `unmet`, `proven`, `files` (`path`, `old_path`, `status`, `added`, "
            "`deleted`), `oversize_reason`, `pull_request` and `pattern`. A repeated edit's pattern has "
            "`rules` (`old`, `new`, `files`), and `exceptions` and `definitions` (`path`, `lines`, and "
            "`replacements` with `old`, `new` and the old file's `line`, which is 0 for a renamed path)."
        )
        usual = Limits()
        parser.add_argument("base", metavar="BASE", help="the branch or commit that the change is meant for")
        parser.add_argument("head", metavar="HEAD", help="the change's last commit")
        parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help="a clone (default: .)")
        parser.add_argument(
            "--patches", type=Path, metavar="DIR", help="write a patch for each part; DIR must hold none"
        )
        parser.add_argument(
            "--branches", metavar="PREFIX", help="create a branch PREFIX/… for each part; none is ever moved"
        )
        for flag, what, default in (
            ("files", "files", usual.files),
            ("lines", "added lines", usual.added_lines),
        ):
            advice = f"a part has fewer {what} than this (default: {default})"
            parser.add_argument(f"--under-{flag}", type=int, default=default, metavar="N", help=advice)
        parser.add_argument(
            "--check",
            metavar="COMMAND",
            help="run this in a checkout of each step, and mend the stack until every step passes",
        )
        parser.add_argument(
            "--max-checks",
            type=int,
            default=MOST_CHECKS,
            metavar="N",
            help=f"run the check at most this often (default: {MOST_CHECKS})",
        )
        parser.add_argument(
            "--check-timeout",
            type=float,
            default=_CHECK_SECONDS,
            metavar="SECONDS",
            help=f"a check that takes longer fails (default: {_CHECK_SECONDS})",
        )
        parser.add_argument("--plan", type=Path, metavar="FILE", help="arrange the parts as this file says")
        parser.add_argument("--write-plan", type=Path, metavar="FILE", help="write such a file, to edit")
        parser.add_argument("--json", action="store_true", help="print the stack as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        _refuse_bad_options(options)
        limits = Limits(options["under_files"], options["under_lines"])
        git = Git.open(options["repo"])
        base, head = commit_named(git, options["base"]), commit_named(git, options["head"])
        if options["branches"] is not None:
            check_branch_name(git, f"{options['branches']}/part")
        folder: Path | None = options["patches"]

        with open_change(git, base, head, limits, settings.OPWATCH_HOME) as splitter:
            split, proof = splitter.propose(), None
            if options["plan"]:
                split = _as_planned(splitter, split, options["plan"])
            if options["check"] is not None:
                proof = self._prove(splitter, split, options)
                split = split if proof.plan == split.plan else splitter.build(proof.plan)
            if options["write_plan"]:
                with _writing(options["write_plan"]):
                    options["write_plan"].write_text(write_plan(split.plan, splitter.edits), "utf-8")
            branches = [] if options["branches"] is None else split.create_branches(options["branches"])
            if folder:
                _write_patches(split, folder)
        if options["json"]:
            self.write_json(_as_json(split.stack, proof))
        else:
            self.stdout.write(as_text(split.stack, proof.proven if proof else ()))
        if folder:
            self.stderr.write(f"Wrote the patches to {folder}. They apply to {split.stack.base[:10]}.", str)
        if branches:
            self.stderr.write(f"Created the branches, up to {branches[-1]}.", str)
        if proof and proof.obstacle:
            self.stderr.write(f"{proof.obstacle} Its output ends:\n{_ending(proof.output)}", str)
            sys.exit(1)
        if proof and not all(proof.proven):
            self.stderr.write(f"{proof.checks} checks were too few to prove it: raise --max-checks.", str)
            sys.exit(1)

    def _prove(self, splitter: Splitter, split: Split, options: Mapping[str, Any]) -> Proof:
        numbers, most = count(1), options["max_checks"]

        def tell(purpose: str) -> None:
            self.stderr.write(f"Check {next(numbers)} of at most {most}, {purpose}: ", str, ending="")
            self.stderr.flush()

        with shell_check(splitter, options["check"], options["check_timeout"]) as check:

            def reporting(step: Step) -> Answer:
                answer = check(step)
                self.stderr.write("passes" if answer.passed else f"fails. {complaint(answer.output)}", str)
                return answer

            return prove(splitter, split.plan, reporting, most, tell)


def _refuse_bad_options(options: Mapping[str, Any]) -> None:
    """Before hours of checks, not after."""
    if min(options["under_files"], options["under_lines"]) < 2:
        raise BadInput("--under-files and --under-lines must be 2 or more")
    if options["max_checks"] < FEWEST_CHECKS:
        raise BadInput(f"--max-checks must be {FEWEST_CHECKS} or more: the base and the change take one each")
    if not options["check_timeout"] > 0:
        raise BadInput("--check-timeout must be more than 0")
    if options["check"] is not None and not options["check"].strip():
        raise BadInput("--check needs a command")
    if (folder := options["patches"]) and any(folder.glob("*.patch")):
        raise BadInput(f"{folder} already holds patches, which would mix with these")
    if (plan := options["write_plan"]) and plan != options["plan"] and plan.exists():
        raise BadInput(f"{plan} exists, and may hold edits: delete it, or pass it to --plan too")
    if plan and not plan.parent.is_dir():
        raise BadInput(f"cannot write to {plan}: there is no such folder")


def _as_planned(splitter: Splitter, proposed: Split, path: Path) -> Split:
    try:
        return splitter.build(read_plan(path.read_bytes(), proposed.plan))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except PlanError as error:
        raise BadInput(f"{path}: {error}") from None


def _ending(output: str) -> str:
    return "\n".join(f"    {line}" for line in output.splitlines()[-_SHOWN_LINES:])


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot write to {path}: {error.strerror}") from None


def _write_patches(split: Split, folder: Path) -> None:
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for index, name in enumerate(split.stack.names):
            (folder / f"{name}.patch").write_bytes(split.patch(index))


def _as_json(stack: Stack, proof: Proof | None) -> dict[str, object]:
    proven = proof.proven if proof else [False] * len(stack.parts)
    parts = [
        {**asdict(part), "name": name, "quick": part.kind.quick, "proven": passes}
        for name, part, passes in zip(stack.names, stack.parts, proven, strict=True)
    ]
    return {
        "base": stack.base,
        "head": stack.head,
        "note": note(proven),
        "check": proof and {"checks": proof.checks, "obstacle": proof.obstacle or None},
        "topics": stack.topics,
        "parts": parts,
    }
