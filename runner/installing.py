"""A virtual environment that holds one wheel."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path

from runner.commands import CommandFailed
from runner.wheels import Wheel

# No source distributions: installing one runs its code.
_PIP_OPTIONS = ("--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--progress-bar=off")

Run = Callable[[Sequence[str], Mapping[str, str]], None]


def install(
    wheel: Wheel, requirements: Sequence[str], python: str, folder: Path, pins: Path, run: Run
) -> None:
    """`pins` holds the versions that the last environment got.

    They are kept where the wheel allows it. Otherwise a NumPy released between the baseline's
    install and the head's would be blamed on the change.
    """
    env = {key: value for key, value in os.environ.items() if not key.startswith(("OPWATCH_", "PYTHON"))}
    run([python, "-m", "venv", str(folder)], env)
    named = folder / wheel.filename
    named.symlink_to(wheel.path)
    pip = [str(folder / "bin" / "python"), "-m", "pip", "install", *_PIP_OPTIONS]
    wanted = ["--", str(named), "numpy", *requirements]
    try:
        run([*pip, *(["--constraint", str(pins)] if pins.exists() else []), *wanted], env)
    except CommandFailed:
        if not pins.exists():
            raise
        run([*pip, *wanted], env)
    named.unlink()

    installed = distributions(path=[str(path) for path in folder.glob("lib/*/site-packages")])
    fresh = folder / pins.name
    # Only what came from a file has a direct URL: that is the wheel itself.
    fresh.write_text(
        "".join(
            f"{each.name}=={each.version}\n" for each in installed if not each.read_text("direct_url.json")
        )
    )
    fresh.replace(pins)
