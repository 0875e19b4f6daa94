"""Writes the sample's story as a git repository."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from opcheck.core.errors import BadInput
from opcheck.sample.source import Edit, source, write
from opcheck.sample.story import STEPS

AUTHOR = {"NAME": "Opwatch sample", "EMAIL": "sample@opwatch.invalid"}
SECONDS_BETWEEN_STEPS = 20 * 3600


def create_history(path: Path) -> None:
    """Make the repository at `path`, whole or not at all. Its last commit is dated now."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise BadInput(f"{path} already exists.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, "sample")
        draft.mkdir()
        _commit_steps(draft)
        draft.replace(path)


def _commit_steps(folder: Path) -> None:
    missing = {module for step in STEPS for module in step.adds}
    edits: list[Edit] = []
    readme = ""
    when = int(time.time()) - len(STEPS) * SECONDS_BETWEEN_STEPS
    _git(folder, when, "init", "--template=", "--initial-branch=main")
    for step in STEPS:
        when += SECONDS_BETWEEN_STEPS
        missing -= set(step.adds)
        edits = [edit for edit in edits if edit not in step.undoes] + list(step.makes)
        readme += f"{step.readme}\n" if step.readme else ""
        if step.merge:
            _git(folder, when, "checkout", "--detach")
        write({**source(edits, missing), "README.md": readme}, folder)
        _git(folder, when, "add", "--all")
        _git(folder, when, "commit", "-m", step.subject)
        if step.merge:
            _git(folder, when, "checkout", "main")
            _git(folder, when, "merge", "--no-ff", "-m", step.merge, "-m", step.subject, "HEAD@{1}")


def _git(folder: Path, when: int, *arguments: str) -> None:
    identity = {**AUTHOR, "DATE": f"{when} +0000"}
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()},
    }
    subprocess.run(["git", *arguments], cwd=folder, env=env, check=True, capture_output=True)
