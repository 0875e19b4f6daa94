"""Writes the sample's story as a git repository."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opcheck.core.errors import BadInput
from opcheck.sample.pulls import MERGED, OPEN, TAGS, TRUNK, Pull
from opcheck.sample.source import Edit, source, write
from opcheck.sample.story import STEPS

AUTHOR = {"NAME": "Opwatch sample", "EMAIL": "sample@opwatch.invalid"}
SECONDS_BETWEEN_STEPS = 20 * 3600
SECONDS_BETWEEN_PULLS = 3 * 3600


def create_history(path: Path) -> None:
    """Make the repository at `path`, whole or not at all. Its last commit is dated now."""
    with _draft(path) as folder:
        _commit_steps(folder, until=int(time.time()))


def create_project(path: Path) -> None:
    """Like `create_history`, and then with tests, tags and open pull requests, each on its branch."""
    with _draft(path) as folder:
        when = int(time.time()) - (len(MERGED) + len(OPEN)) * SECONDS_BETWEEN_PULLS
        _commit_steps(folder, until=when)
        for pull in MERGED:
            when += SECONDS_BETWEEN_PULLS
            _commit_patch(folder, when, pull, f"{pull.title} (#{pull.number})")
        for tag, number in TAGS.items():
            _git(folder, when, "tag", tag, f"{TRUNK}^{{/[(]#{number}[)]}}")
        for pull in OPEN:
            when += SECONDS_BETWEEN_PULLS
            _git(folder, when, "checkout", "-b", pull.branch, pull.base)
            _commit_patch(folder, when, pull, pull.title)
        _git(folder, when, "checkout", TRUNK)


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise BadInput(f"{path} already exists.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, "sample")
        draft.mkdir()
        yield draft
        draft.replace(path)


def _commit_patch(folder: Path, when: int, pull: Pull, subject: str) -> None:
    _git(folder, when, "apply", "--index", str(pull.patch))
    _git(folder, when, "commit", "-m", subject, "-m", pull.description)
    _git(folder, when, "update-ref", f"refs/pull/{pull.number}/head", "HEAD")


def _commit_steps(folder: Path, until: int) -> None:
    missing = {module for step in STEPS for module in step.adds}
    edits: list[Edit] = []
    readme = ""
    when = until - len(STEPS) * SECONDS_BETWEEN_STEPS
    _git(folder, when, "init", "--template=", f"--initial-branch={TRUNK}")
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
            _git(folder, when, "checkout", TRUNK)
            _git(folder, when, "merge", "--no-ff", "-m", step.merge, "-m", step.subject, "HEAD@{1}")


def _git(folder: Path, when: int, *arguments: str) -> None:
    identity = {**AUTHOR, "DATE": f"{when} +0000"}
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()},
    }
    subprocess.run(["git", *arguments], cwd=folder, env=env, check=True, capture_output=True)
