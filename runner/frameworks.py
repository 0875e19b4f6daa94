"""Getting the framework at a commit: from its checkout, by the user's build command, or from a wheel."""

import hashlib
import json
import shutil
import time
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from opcheck.core.errors import BadInput
from opcheck.running.launch import Launch, environment
from runner.checkout import check_out, in_use, open_store
from runner.commands import CommandFailed, run_command
from runner.environment import fingerprint
from runner.installing import Installer
from runner.lease import Lease
from runner.protocol import Recipe, Revision
from runner.sandbox import Sandbox
from runner.settings import RunnerSettings
from runner.wheels import Wheel, find_wheel

_INSTALL_SECONDS = 3600


class CannotRun(Exception):
    """No runner like this one could run the commit."""


@dataclass(frozen=True)
class Framework:
    python: str
    root: Path
    """The framework must be imported from under here."""
    paths: tuple[Path, ...] = ()
    missing_files: Sequence[str] = ()


class Supplier:
    """Frameworks for one job. What it hands out stays on disk until `held` is closed."""

    def __init__(
        self,
        lease: Lease,
        settings: RunnerSettings,
        architecture: str,
        folder: Path,
        log: TextIO,
        held: ExitStack,
    ):
        self._lease, self._recipe, self._log, self._held = lease, lease.job.recipe, log, held
        self._shelf = settings.shelf
        self._python = settings.interpreter(lease.job.repository)
        self._platform = f"{architecture}-{fingerprint(self._python)}"
        name = hashlib.sha256(lease.job.repository.encode()).hexdigest()[:16]
        self._kept = settings.folder / "repositories" / name
        self.sandbox = Sandbox(
            settings, self._recipe.backend, self._python, folder, self._recipe.memory_limit
        )
        self.cache = self._kept / f"cache-{self._platform}"
        self.cache.mkdir(parents=True, exist_ok=True)
        self.cache.touch()
        self._merged = all(each.merged for each in (lease.job.revision, lease.job.against) if each)
        if not self._merged:
            self.cache = _throwaway_copy(self.cache, folder / "cache")

    def wheel(self, revision: Revision, folder: Path) -> Wheel | None:
        """Where the settings name a wheel template."""
        if not self._recipe.wheel:
            return None
        wheel = find_wheel(self._recipe.wheel, revision.commit, folder)
        self._say(f"Found {wheel.filename}, sha256 {wheel.digest}")
        return wheel

    def framework(self, revision: Revision, wheel: Wheel | None, folder: Path) -> Framework:
        if wheel:
            return self._installed(wheel)
        if self._recipe.build:
            return self._built(revision)
        source = folder / "source"
        return Framework(
            self._python, source, (source / self._recipe.import_from,), self._check_out(revision, source)
        )

    def _check_out(self, revision: Revision, into: Path) -> list[str]:
        started = time.monotonic()
        server, lease, tree = self._lease.server, self._lease.job.lease, revision.tree
        store = open_store(self._kept, tree)
        with in_use(store):
            missing = check_out(
                store, server.listing(lease, tree), lambda blobs: server.blobs(lease, tree, blobs), into
            )
        self._say(f"Checked out {revision.commit} in {time.monotonic() - started:.2f} s")
        for path in missing[:20]:
            self._say(f"Missing from the server's copy: {path}")
        return missing

    def _built(self, revision: Revision) -> Framework:
        recipe = self._recipe

        def build(folder: Path) -> None:
            (folder / "missing.json").write_text(json.dumps(self._check_out(revision, folder / "source")))
            own = [folder / name for name in ("source", "home", "tmp", "wheels")]
            for each in own:
                each.mkdir(exist_ok=True)
            env = build_environment(recipe, self._python, revision.commit, folder, self.cache)
            self._say("Building")
            try:
                command = [*self.sandbox.prefix([*own, self.cache]), "/bin/sh", "-ec", recipe.build]
                run_command(
                    command, folder / "source", env, recipe.build_timeout, self._log, self._lease.stop
                )
            except CommandFailed as error:
                raise CannotRun(self.sandbox.excess() or f"The build {error}.") from None
            if any(folder.glob("wheels/*.whl")):
                shutil.rmtree(folder / "source", ignore_errors=True)

        ingredients = ["build", self._platform, revision.tree, recipe.build, recipe.env]
        folder = self._held.enter_context(self._shelf.use(ingredients, build, self._lease.stop))
        match list(folder.glob("wheels/*.whl")):
            case []:
                source = folder / "source"
                missing = json.loads((folder / "missing.json").read_text())
                return Framework(self._python, source, (source / recipe.import_from,), missing)
            case [wheel] if wheel.is_file() and not wheel.is_symlink() and zipfile.is_zipfile(wheel):
                return self._installed(Wheel.read(wheel))
            case _:
                raise CannotRun("The build must leave one whole wheel in $OPWATCH_WHEEL_DIR, or none.")

    def _installed(self, wheel: Wheel) -> Framework:
        def run(command: Sequence[str], env: Mapping[str, str]) -> None:
            run_command(command, Path("/"), env, _INSTALL_SECONDS, self._log, self._lease.stop)

        def make(folder: Path) -> None:
            self._say("Installing it in a new environment")
            pins = self._kept / f"pins-{self._platform}.txt"
            installer = Installer(self._python, self._recipe.requirements, pins, run)
            try:
                versions = installer.install(wheel, folder, self.sandbox.prefix([folder]))
            except CommandFailed as error:  # as likely the network's fault as the wheel's
                raise BadInput(f"installing the wheel {error}") from None
            if self._merged:
                (fresh := self.sandbox.folder / pins.name).write_text(versions)
                fresh.replace(pins)

        ingredients = ["wheel", self._platform, wheel.digest, self._recipe.requirements]
        folder = self._held.enter_context(self._shelf.use(ingredients, make, self._lease.stop))
        return Framework(str(folder / "bin" / "python"), folder)

    def _say(self, line: str) -> None:
        print(line, file=self._log)


def build_environment(recipe: Recipe, python: str, commit: str, folder: Path, cache: Path) -> dict[str, str]:
    env = environment(Launch("", python, env=recipe.env, cache=cache), folder)
    return env | {
        "OPWATCH_COMMIT": commit,
        "OPWATCH_PYTHON": python,
        "OPWATCH_WHEEL_DIR": str(folder / "wheels"),
        "PATH": f"{Path(python).parent}:{env.get('PATH', '')}",
    }


def _throwaway_copy(cache: Path, copy: Path) -> Path:
    with suppress(shutil.Error):  # another run removed a file meanwhile; a cache can do without it
        shutil.copytree(cache, copy, symlinks=True)
    return copy
