"""Digests of the code that decides a result. Comments, docstrings and layout decide nothing."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

from opcheck import op_files
from opcheck.aliases import present_path
from opcheck.ops import ENTRIES
from opcheck.running.adapter import read_adapter
from opcheck.statements import bound, is_docstring, needed_for, parse, used

ROOT = Path(__file__).parent
# These show results, act on them or have no part in a run. Any other source may change one.
PRESENTATION = (
    "__main__.py", "aliases.py", "cli.py", "junit.py", "naming.py", "retired.py", "table.py", "registry",
    "sample", "core/confirm.py", "core/report_json.py", "core/timing.py", "core/verdict.py", "running/repro",
    "running/speed.py",
)  # fmt: skip
MODULES = {
    ".".join(path.relative_to(ROOT / "ops").with_suffix("").parts): path
    for path in sorted(ROOT.glob("ops/**/*.py"))
    if path.stem not in ("__init__", "declare", "families")
}
"""Those of the entries and their helpers, as `norms.layer_norm`."""


def op_digests(target: str, ops_file: Path | None = None) -> dict[str, str]:
    """Over the core, the harness, the target, and each op's entry with its helpers and bindings."""
    shared = [_core(), *map(_code, read_adapter(target).sources)]
    digests = {name: _digest([*shared, _entry(name)]) for name in ENTRIES}
    if ops_file:
        file = op_files.load(ops_file)
        statements = _statements(ast.unparse(file.tree))
        for name, entry in file.entries.items():
            code = [_code(ast.unparse(entry)), *_reached(statements, used(entry), set())]
            digests[name] = _digest([*shared, digests.get(name, ""), *code])
    return digests


def deciding_sources() -> Iterator[Path]:
    for path in sorted(path for pattern in ("*.py", "*.cu", "*.cuh") for path in ROOT.rglob(pattern)):
        if not any(map(path.relative_to(ROOT).is_relative_to, PRESENTATION)):
            yield path


@cache
def _core() -> str:
    """The oracles compute with these libraries, too."""
    parts = [version(name) for name in ("numpy", "scipy", "ml_dtypes")]
    for path in deciding_sources():
        if path not in MODULES.values() and path.parent.name != "targets":
            text = path.read_text("utf-8")
            parts += [path.relative_to(ROOT).as_posix(), _code(text) if path.suffix == ".py" else text]
    return _digest(parts)


@cache
def _entry(op: str) -> str:
    _, module, name = ENTRIES[op]
    return _digest(_reached(_module(module), {name}, set()))


def _reached(statements: list[ast.stmt], names: set[str], seen: set[tuple[str, str]]) -> Iterator[str]:
    """The code that `names` rest on, here and in the modules that it is imported from."""
    # A decorator may have an effect, as in filling a table.
    decorated = {name for each in statements if getattr(each, "decorator_list", None) for name in bound(each)}
    for statement in needed_for(statements, names | decorated):
        yield ast.dump(statement)
        for module, name in (each for node in ast.walk(statement) for each in _imported(node)):
            if (module, name) not in seen:
                seen.add((module, name))
                theirs = _module(module)
                wanted = set().union(*map(bound, theirs)) if name == "*" else {name}
                yield from _reached(theirs, wanted, seen)


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Modules of the ops, and names in them. Where an import does not say which, all."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return
    package = ""
    if isinstance(node, ast.ImportFrom):
        # A relative import could be of any of them.
        package = "opcheck.ops.*." if node.level else f"{node.module}."
    for alias in node.names:
        match present_path(package + alias.name).split("."):
            case ["opcheck", "ops", "declare", *_]:
                pass
            case ["opcheck", "ops", *path, name] if ".".join(path) in MODULES:
                yield ".".join(path), name
            case ["opcheck", "ops", *path] if ".".join(path) in MODULES:
                yield ".".join(path), "*"
            case ["opcheck", "ops" | "suite", *_] | ["opcheck"]:
                yield from ((module, "*") for module in MODULES)


@cache
def _module(name: str) -> list[ast.stmt]:
    return _statements(MODULES[name].read_text("utf-8"))


def _statements(source: str) -> list[ast.stmt]:
    """With an import for each name, so that one more name changes nothing for the ops that do not use it."""
    statements: list[ast.stmt] = []
    for each in _parsed(source).body:
        match each:
            case ast.ImportFrom(module=module, names=aliases, level=level):
                statements += [ast.ImportFrom(module, [alias], level) for alias in aliases]
            case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
                pass
            case _:
                statements.append(each)
    return statements


@lru_cache(maxsize=16)
def _code(source: str) -> str:
    return ast.dump(_parsed(source))


def _parsed(source: str) -> ast.Module:
    tree = parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [each for each in node.body if not is_docstring(each)]
    return tree


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
