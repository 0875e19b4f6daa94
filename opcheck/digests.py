"""Digests of the code that decides a result. Comments, docstrings and layout decide nothing."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

from opcheck import op_files
from opcheck.aliases import present_path
from opcheck.ops import ENTRIES
from opcheck.outline import Outline, code_of, digest_of
from opcheck.recorded import calls
from opcheck.running.adapter import read_adapter
from opcheck.statements import parse

ROOT = Path(__file__).parent
# These show results, act on them or have no part in a run. Any other source may change one.
PRESENTATION = (
    "__main__.py", "aliases.py", "cli.py", "grouping.py", "junit.py", "naming.py", "retired.py",
    "signatures.py", "table.py", "registry", "sample",
    "core/confirm.py", "core/evidence.py", "core/json_stream.py", "core/report_json.py", "core/rounds.py",
    "core/timing.py", "core/verdict.py", "running/repro", "running/speed.py",
    "recorded/choosing.py", "recorded/listener.py", "recorded/recording.py", "recorded/script.py",
    "recorded/summary.py", "recorded/variety.py",
)  # fmt: skip
MODULES = {
    ".".join(path.relative_to(ROOT / "ops").with_suffix("").parts): path
    for path in sorted(ROOT.glob("ops/**/*.py"))
    if path.stem not in ("__init__", "declare", "families")
}
"""Those of the entries and their helpers, as `norms.layer_norm`."""


def op_digests(target: str, ops_file: Path | None = None, calls_file: Path | None = None) -> dict[str, str]:
    """Over the core, the harness, the target, and each op's entry with its helpers and bindings.

    A recorded API has its calls in place of an entry.
    """
    shared = digest_of([_core(), *map(_source_digest, read_adapter(target).sources)])
    digests = {name: digest_of([shared, _entry(name)]) for name in ENTRIES}
    if ops_file:
        file = op_files.load(ops_file)
        outline = Outline(file.tree)
        for name, entry in file.entries.items():
            code = code_of(entry)
            digests[name] = digest_of(
                [shared, digests.get(name, ""), code.digest, _reached(outline, code.used)]
            )
    for api, own in calls.by_api(calls.load(calls_file) if calls_file else ()).items():
        digests[api] = digest_of([shared, calls.dumps(own)])
    return digests


def deciding_sources() -> Iterator[Path]:
    for path in sorted(path for pattern in ("*.py", "*.cu", "*.cuh") for path in ROOT.rglob(pattern)):
        if not any(map(path.relative_to(ROOT).is_relative_to, PRESENTATION)):
            yield path


@cache
def _core() -> str:
    """The oracles compute with these libraries, too."""
    parts = [version(name) for name in ("numpy", "scipy", "ml_dtypes")]
    entries = set(MODULES.values())
    for path in deciding_sources():
        if path not in entries and path.parent.name != "targets":
            text = path.read_text("utf-8")
            parts += [
                path.relative_to(ROOT).as_posix(),
                _source_digest(text) if path.suffix == ".py" else text,
            ]
    return digest_of(parts)


@cache
def _entry(op: str) -> str:
    _, module, name = ENTRIES[op]
    return _reached(_outline(module), [name])


def _reached(start: Outline, names: Iterable[str]) -> str:
    """A digest of the code that `names` rest on, here and in the modules that it is imported from."""
    outlines = {"": start}
    found: set[tuple[str, int]] = set()
    waiting = [("", [*start.always, *start.places(names)])]
    while waiting:
        module, places = waiting.pop()
        for place in places:
            if (module, place) in found:
                continue
            found.add((module, place))
            code = outlines[module].statements[place]
            waiting.append((module, outlines[module].places(code.used)))
            for other, name in (each for path in code.imports for each in _imported(path)):
                theirs = outlines[other] = _outline(other)
                wanted = theirs.binding if name == "*" else [name]
                waiting.append((other, [*theirs.always, *theirs.places(wanted)]))
    return digest_of(
        f"{module} {outlines[module].statements[place].digest}" for module, place in sorted(found)
    )


@cache
def _imported(path: str) -> list[tuple[str, str]]:
    """Modules of the ops, and names in them. Where an import does not say which, all."""
    # A relative import could be of any of them.
    match present_path("opcheck.ops" if path.startswith(".") else path).split("."):
        case ["opcheck", "ops", "declare", *_]:
            return []
        case ["opcheck", "ops", *module, name] if ".".join(module) in MODULES:
            return [(".".join(module), name)]
        case ["opcheck", "ops", *module] if ".".join(module) in MODULES:
            return [(".".join(module), "*")]
        case ["opcheck", "ops" | "suite", *_] | ["opcheck"]:
            return [(module, "*") for module in MODULES]
    return []


@cache
def _outline(module: str) -> Outline:
    return Outline(parse(MODULES[module].read_text("utf-8")))


@lru_cache(maxsize=16)
def _source_digest(source: str) -> str:
    return code_of(parse(source)).digest
