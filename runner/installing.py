"""A virtual environment that holds one wheel."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.commands import CommandFailed
from runner.wheels import Wheel

# No source distributions: even downloading one runs its code.
_PIP_OPTIONS = ("--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--progress-bar=off")


@dataclass(frozen=True)
class Installer:
    """`pins` holds the versions that the last environment got.

    They are kept where the wheel allows it. Otherwise a NumPy released between the baseline's install and the
    head's would be blamed on the change.
    """

    python: str
    requirements: Sequence[str]
    pins: Path
    run: Callable[[Sequence[str], Mapping[str, str]], None]

    def install(self, wheel: Wheel, folder: Path, confined: Sequence[str] = ()) -> str:
        """Returns the pins that this environment stands for.

        Downloading needs the network and runs nothing of the wheel. Unpacking it can, so that is `confined`.
        """
        own = {key: value for key, value in os.environ.items() if not key.startswith(("OPWATCH_", "PYTHON"))}
        self.run([self.python, "-m", "venv", str(folder)], own)
        downloads = folder / "downloads"
        downloads.mkdir()
        shutil.copyfile(wheel.path, downloads / wheel.filename)
        pip = [str(folder / "bin" / "python"), "-I", "-m", "pip"]
        download = [*pip, "download", *_PIP_OPTIONS, "--dest", str(downloads)]
        wanted = ["--", str(downloads / wheel.filename), "numpy", *self.requirements]
        try:
            self.run(
                [*download, *(["--constraint", str(self.pins)] if self.pins.exists() else []), *wanted], own
            )
        except CommandFailed:
            if not self.pins.exists():
                raise
            self.run([*download, *wanted], own)

        files = sorted(downloads.glob("*.whl"))
        install = [*pip, "install", "--isolated", *_PIP_OPTIONS, "--no-index", "--no-deps", *map(str, files)]
        self.run([*confined, *install], {"PATH": os.environ["PATH"], "TMPDIR": str(downloads)})
        shutil.rmtree(downloads)
        return "".join(
            "==".join(path.name.split("-")[:2]) + "\n" for path in files if path.name != wheel.filename
        )
