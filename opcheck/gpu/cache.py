"""The files that a host keeps between runs: compiled kernels, and what the tuner chose."""

import os
import tempfile
from pathlib import Path


def folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opcheck", name)


def publish(path: Path, content: bytes) -> None:
    """Whole or not at all, as the processes of a host's other GPUs use the same files."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)
