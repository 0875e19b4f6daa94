"""The commands that lead from a working adapter to a first verdict."""

import shlex
import sys
from pathlib import Path, PurePosixPath

from opwatch.advice import program
from opwatch.starter.checkout import Checkout
from opwatch.starter.packages import Package


def next_steps(checkout: Checkout, package: Package | None, settings: Path | None) -> str:
    """With no package, the framework cannot be had from the clone."""
    options = ["--config", shown(settings)] if settings else []
    options += ["--python", shown(Path(checkout.python))] if checkout.python != sys.executable else []
    repo = [] if Path.cwd().is_relative_to(checkout.top) else ["--repo", str(checkout.top)]

    def command(start: str, *words: str) -> str:
        return f"  {program('opwatch')} {start} {shlex.join([*words, *options])}".rstrip()

    steps = []
    if package and (change := _last_change(checkout, package)):
        steps += [f"For a first verdict, on the last change to {package.name}:"]
        steps += [command(f"check {change} --all", *repo)]
    if package:
        purpose = (
            "To judge an edit before you push it:" if steps else "For a first verdict, edit an op and run:"
        )
        steps += [purpose, command("check", *repo)]
    steps += ["For the dashboard, which judges each new commit (stop one that is running first):"]
    steps += [command("serve", "--watch", str(checkout.top) if repo else _from_inside(checkout.top))]
    return "\n".join(steps)


def shown(path: Path) -> str:
    """From the working folder, if it is inside and would not then read as an option."""
    path, here = path.absolute(), Path.cwd()
    inside = str(path.relative_to(here)) if path.is_relative_to(here) else "-"
    return str(path) if inside.startswith("-") else inside


def _from_inside(top: Path) -> str:
    return "." if top == Path.cwd() else str(top)


def _last_change(checkout: Checkout, package: Package) -> str:
    """Its base and its head. The one that brought the framework has nothing to be compared with."""
    own = PurePosixPath(package.folder, *package.name.split("."))
    paths = [f":(top,literal){own}{suffix}" for suffix in ("", ".py")]
    found = checkout.git.words("rev-list", "--first-parent", "--max-count=2", checkout.commit, "--", *paths)
    if len(found) < 2:
        return ""
    head = "HEAD" if found[0] == checkout.commit else found[0][:10]
    return f"{head}~1 {head}"
