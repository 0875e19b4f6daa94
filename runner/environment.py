"""The fingerprint of an interpreter: whatever, besides the framework's source, can change a result."""

import functools
import hashlib
import json
import shutil
import subprocess
from pathlib import Path

from opcheck.core.errors import BadInput

_COMPILERS = ("cc", "clang", "nvcc", "hipcc")
_DESCRIBE = """
import importlib.util, json, sys
has_numpy = importlib.util.find_spec("numpy") is not None
print(json.dumps([sys.version, sys.path, [sys.prefix, sys.base_prefix], has_numpy]))
"""


def fingerprint(python: str) -> str:
    """Cheap enough to take before every run, so that a `pip install` under a live runner is noticed."""
    version, folders, _ = _describe(python)
    packages = sorted(path.name for folder in folders for path in folder.glob("*.*-info"))
    compilers = [
        _version_of(path, Path(path).stat().st_mtime) for path in map(shutil.which, _COMPILERS) if path
    ]
    return hashlib.sha256(json.dumps([version, packages, compilers]).encode()).hexdigest()[:12]


def prefixes(python: str) -> list[Path]:
    """The folders that the interpreter and its packages are installed in."""
    return _describe(python)[2]


@functools.cache
def _describe(python: str) -> tuple[str, list[Path], list[Path]]:
    if shutil.which(python) is None:
        raise BadInput(f"no such interpreter: {python}")
    try:
        said = subprocess.run([python, "-I", "-c", _DESCRIBE], capture_output=True, check=True, timeout=60)
        version, folders, roots, has_numpy = json.loads(said.stdout)
    except (OSError, subprocess.SubprocessError, ValueError):
        raise BadInput(f"not a Python interpreter: {python}") from None
    if not has_numpy:
        raise BadInput(f"{python} has no NumPy, which the harness needs")
    return version, [Path(folder) for folder in folders], sorted(set(map(Path, roots)))


@functools.cache
def _version_of(compiler: str, _modified: float) -> str:
    return subprocess.run([compiler, "--version"], capture_output=True, errors="replace", timeout=60).stdout
