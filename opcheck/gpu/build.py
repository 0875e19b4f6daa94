"""Compiles the catalogue, the same way for a proof without a GPU and for a run on one."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from opcheck.gpu.binary import Entry
from opcheck.gpu.catalogue import SOURCES, by_source
from opcheck.gpu.hipcc import Hipcc
from opcheck.gpu.nvrtc import Nvrtc
from opcheck.gpu.target import backend_of

Compiler = Nvrtc | Hipcc


def compiler_for(architecture: str) -> Compiler:
    return Nvrtc(architecture) if backend_of(architecture) == "cuda" else Hipcc(architecture)


def compile_all(compiler: Compiler, sources: Path = SOURCES) -> Iterator[tuple[str, Entry]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(compiler.compile, sources / name, each) for name, each in by_source().items()]
        for job in jobs:
            yield from job.result().entries.items()


def cached(compiler: Compiler, source: str) -> tuple[Path, dict[str, str]]:
    """The file of a source's binary, and the symbol of each kernel in it."""
    expressions = by_source()[source]
    digest = hashlib.sha256(repr((compiler.version, compiler.architecture, expressions)).encode())
    for path in (SOURCES / source, *sorted(SOURCES.glob("*.cuh"))):
        digest.update(path.read_bytes())
    image = _cache() / f"{digest.hexdigest()[:24]}.bin"
    symbols = image.with_suffix(".json")
    if not (image.exists() and symbols.exists()):
        binary = compiler.compile(SOURCES / source, expressions)
        _publish(symbols, json.dumps({name: each.symbol for name, each in binary.entries.items()}).encode())
        _publish(image, binary.image)
    return image, json.loads(symbols.read_bytes())


def _cache() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opcheck", "kernels")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _publish(path: Path, content: bytes) -> None:
    """Whole or not at all, as the processes of a host's other GPUs build the same files."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)
