"""Compiles the catalogue, the same way for a proof without a GPU and for a run on one."""

import hashlib
import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

from opcheck.gpu import cache
from opcheck.gpu.binary import Entry
from opcheck.gpu.catalogue import SOURCES, by_source
from opcheck.gpu.hipcc import Hipcc
from opcheck.gpu.hiprtc import Hiprtc, find_library
from opcheck.gpu.nvrtc import Nvrtc
from opcheck.gpu.target import backend_of

Compiler = Nvrtc | Hiprtc | Hipcc


def compiler_for(architecture: str) -> Compiler:
    if backend_of(architecture) == "cuda":
        return Nvrtc(architecture)
    return Hiprtc(architecture, library) if (library := find_library()) else Hipcc(architecture)


def compile_all(compiler: Compiler, sources: Path = SOURCES) -> Iterator[tuple[str, Entry]]:
    """In parallel, and only what the cache lacks."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for _, entries in pool.map(lambda name: _built(compiler, sources / name), by_source()):
            yield from entries.items()


def cached(compiler: Compiler, source: str) -> tuple[Path, dict[str, str]]:
    """The file of a source's binary, and the symbol of each kernel in it."""
    image, entries = _built(compiler, SOURCES / source)
    return image, {expression: entry.symbol for expression, entry in entries.items()}


def _built(compiler: Compiler, source: Path) -> tuple[Path, dict[str, Entry]]:
    expressions = by_source()[source.name]
    digest = hashlib.sha256(repr((compiler.version, compiler.architecture, expressions)).encode())
    for path in (source, *sorted(source.parent.glob("*.cuh"))):
        digest.update(path.read_bytes())
    image = cache.folder("kernels") / f"{digest.hexdigest()[:24]}.bin"
    listing = image.with_suffix(".entries")
    if not (image.exists() and listing.exists()):
        binary = compiler.compile(source, expressions)
        cache.publish(
            listing, json.dumps({name: astuple(each) for name, each in binary.entries.items()}).encode()
        )
        cache.publish(image, binary.image)
    return image, {name: Entry(*fields) for name, fields in json.loads(listing.read_bytes()).items()}
