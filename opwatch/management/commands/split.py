from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings

from changes.git import Git
from changes.split.printing import as_text
from changes.split.splitting import Split, split_change
from changes.split.stack import CAVEAT, Limits, Stack
from dashboard.coverage.revisions import commit_named
from opcheck.core.errors import BadInput
from opwatch.management.base import OpwatchCommand


class Command(OpwatchCommand):
    help = "Split a change into a stack of parts that can be reviewed one by one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        usual = Limits()
        parser.add_argument("base", metavar="BASE", help="the branch or commit that the change is meant for")
        parser.add_argument("head", metavar="HEAD", help="the change's last commit")
        parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help="a clone (default: .)")
        parser.add_argument("--patches", type=Path, metavar="DIR", help="write a patch for each part there")
        parser.add_argument("--branches", metavar="PREFIX", help="create a branch PREFIX/… for each part")
        for flag, what, default in (
            ("files", "files", usual.files),
            ("lines", "added lines", usual.added_lines),
        ):
            advice = f"a part has fewer {what} than this (default: {default})"
            parser.add_argument(f"--under-{flag}", type=int, default=default, metavar="N", help=advice)
        parser.add_argument("--json", action="store_true", help="print the stack as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        limits = Limits(options["under_files"], options["under_lines"])
        if min(limits.files, limits.added_lines) < 2:
            raise BadInput("--under-files and --under-lines must be 2 or more")
        git = Git.open(options["repo"])
        base, head = commit_named(git, options["base"]), commit_named(git, options["head"])
        folder: Path | None = options["patches"]
        if folder and any(folder.glob("*.patch")):
            raise BadInput(f"{folder} already holds patches, which would mix with these")

        with split_change(git, base, head, limits, settings.OPWATCH_HOME) as split:
            branches = [] if options["branches"] is None else split.create_branches(options["branches"])
            if folder:
                _write_patches(split, folder)
        if options["json"]:
            self.write_json(_as_json(split.stack))
        else:
            self.stdout.write(as_text(split.stack))
        if folder:
            self.stderr.write(f"Wrote the patches to {folder}. They apply to {split.stack.base[:10]}.", str)
        if branches:
            self.stderr.write(f"Created the branches, up to {branches[-1]}.", str)


def _write_patches(split: Split, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for index, name in enumerate(split.stack.names):
            (folder / f"{name}.patch").write_bytes(split.patch(index))
    except OSError as error:
        raise BadInput(f"cannot write to {folder}: {error.strerror}") from None


def _as_json(stack: Stack) -> dict[str, object]:
    parts = [
        {**asdict(part), "name": name, "quick": part.kind.quick}
        for name, part in zip(stack.names, stack.parts, strict=True)
    ]
    return {"base": stack.base, "head": stack.head, "note": CAVEAT, "topics": stack.topics, "parts": parts}
