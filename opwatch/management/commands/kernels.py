from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from changes.git import Git
from dashboard.coverage.revisions import commit_named
from dashboard.coverage.scanner import Scanner
from opcheck.registry.cells import PROFILES, Registry
from opwatch.management.base import OpwatchCommand


class Command(OpwatchCommand):
    help = "List the kernels that a commit registers, without building it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = (
            "What is unresolved goes to standard error. The JSON has `commit`, `scanner` (paddle, or null "
            "with empty lists), `kernels` and `legacy` (each `{kernel: {backend: [dtype]}}`), `sites` "
            "(`kernel`, `legacy`, `backend`, `path`, `line`, `dtypes`) and `unresolved` (`path`, `line`, "
            "`reason`). `legacy` is the registry of the `REGISTER_OP_*KERNEL` macros."
        )
        parser.add_argument("revision", metavar="REV", help="a branch or a commit")
        parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help="a clone (default: .)")
        parser.add_argument("--profile", type=str.lower, choices=PROFILES, help="one build (default: all)")
        parser.add_argument("--json", action="store_true", help="print them as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        git = Git.open(options["repo"])
        commit = commit_named(git, options["revision"])
        inventory = Scanner(git).inventory(commit)
        registry, profile = inventory.registry, options["profile"]
        if inventory.scanner is None:
            self.stderr.write("No scanner knows this framework, so no kernels are listed.", str)
        if registry.unread:
            self.stderr.write(
                f"This clone lacks {len(registry.unread):,} files that may register kernels.", str
            )
        if options["json"]:
            self.write_json(
                {
                    "commit": commit,
                    "scanner": inventory.scanner,
                    "kernels": registry.table(profile),
                    "legacy": registry.table(profile, legacy=True),
                    "sites": _sites(registry, profile),
                    "unresolved": [each._asdict() for each in registry.unresolved],
                }
            )
            return
        for site in _sites(registry, profile):
            kernel = site["kernel"] + " (legacy)" * site["legacy"]
            where = f"{site['path']}:{site['line']}"
            self.stdout.write("\t".join([kernel, site["backend"], ",".join(site["dtypes"]), where]))
        for path, line, reason in registry.unresolved:
            self.stderr.write(f"unresolved: {path}:{line}: {reason}", str)


def _sites(registry: Registry, profile: str | None) -> list[dict[str, Any]]:
    """The cells by the statement that registers them."""
    dtypes: dict[tuple[str, bool, str, str, int], list[str]] = {}
    for cell, site in sorted(registry.cells.items()):
        if profile is None or profile in site.profiles:
            dtypes.setdefault((cell.kernel, cell.legacy, cell.backend, site.path, site.line), []).append(
                cell.dtype
            )
    keys = ("kernel", "legacy", "backend", "path", "line")
    return [dict(zip(keys, values, strict=True), dtypes=each) for values, each in sorted(dtypes.items())]
