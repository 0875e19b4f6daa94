"""A clone's framework as a runner would get it: from the tracked files alone, built if they need to be."""

import os
import shutil
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

from changes.git import Git, run_git
from opcheck.core.errors import BadInput
from opcheck.running.launch import Launch
from opwatch.checking.clone import Clone
from runner.cli import interpreter_path
from runner.commands import CommandFailed, run_command
from runner.environment import fingerprint
from runner.frameworks import build_environment
from runner.installing import Installer
from runner.protocol import Recipe
from runner.wheels import BadWheel, Wheel


@dataclass(frozen=True)
class Checkout:
    git: Git
    top: Path
    commit: str
    files: Sequence[str]
    python: str

    @classmethod
    def find(cls, path: Path | None, python: str | None) -> "Checkout":
        clone = Clone.find(path)
        if (top := clone.top) is None:
            raise BadInput(f"{clone.git.directory} has no working files: run this in a clone of it")
        if (commit := clone.git.resolve("HEAD")) is None:
            raise BadInput(f"{top} has no commit yet: commit the framework first")
        listed = run_git("-C", str(top), "ls-files", "-z", "--recurse-submodules").split(b"\0")
        names = dict.fromkeys(map(os.fsdecode, listed))  # a file in conflict is listed for each side
        files = [name for name in names if (top / name).is_file() or (top / name).is_symlink()]
        own = (str(each) for name in (".venv", "venv") if (each := top / name / "bin" / "python").exists())
        python = interpreter_path(python or next(own, sys.executable))
        fingerprint(python)
        return cls(clone.git, top, commit, files, python)

    def prepare(self, recipe: Recipe, folder: Path) -> Launch:
        """In a copy, so that no ignored file makes it work here alone. Raises CommandFailed."""
        source, cache, python = folder / "source", folder / "cache", self.python
        for name in ("source", "home", "tmp", "wheels"):
            (folder / name).mkdir()
        for name in self.files:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.top / name, source / name, follow_symlinks=False)

        def run(command: Sequence[str], env: Mapping[str, str]) -> None:
            run_command(command, source, env, recipe.build_timeout, sys.stderr, threading.Event())

        paths: tuple[Path, ...] = (source / recipe.import_from,)
        if recipe.build:
            run(
                ["/bin/sh", "-ec", recipe.build],
                build_environment(recipe, python, self.commit, folder, cache),
            )
        if wheel := next(folder.glob("wheels/*.whl"), None):
            installer = Installer(python, recipe.requirements, folder / "pins", run)
            try:
                installer.install(Wheel.read(wheel), folder / "venv")
            except (BadWheel, BadZipFile) as error:
                raise CommandFailed(f"left a bad wheel: {error}") from None
            python, paths = str(folder / "venv" / "bin" / "python"), ()
        return Launch(
            "",
            python,
            device=recipe.backend,
            mode=recipe.mode,
            paths=paths,
            env=recipe.env,
            cache=cache,
            case_timeout=recipe.case_timeout,
        )
