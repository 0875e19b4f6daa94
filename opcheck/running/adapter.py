"""Finds an adapter file and reads its declarations, without running it."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from opcheck import targets
from opcheck.core.errors import BadInput
from opcheck.statements import parse

MAX_BYTES = 2**20
REQUIRED = ("to_tensor", "to_numpy")


@dataclass(frozen=True)
class Adapter:
    """`sources` run in one namespace, that of the built-in target that a file extends first.

    A built-in target's source ends with the ops' bindings. Unless a file `inherits_ops`, those are dropped.
    """

    sources: tuple[str, ...]
    packages: tuple[str, ...]
    modes: tuple[str, ...]
    inherits_ops: bool = True
    runs_oracles: bool = False
    all_arguments: bool = False
    namespaces: tuple[str, ...] = ()
    """Its RECORD: the modules and classes whose public functions may be recorded and called."""


def find_adapter(target: str, ops_file: Path | None = None) -> Adapter:
    # Late, as the ops load NumPy.
    from opcheck.op_files import ops_with
    from opcheck.running.bindings import source_of_bindings

    ops = ops_with(ops_file)
    return read_adapter(target, lambda built_in: source_of_bindings(ops, built_in))


def read_adapter(target: str, bindings: Callable[[str], str] = lambda built_in: "") -> Adapter:
    source, tree = _read(target)
    declared = {
        name.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for name in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(name, ast.Name)
    }

    def names(constant: str) -> tuple[str, ...]:
        node = declared.get(constant)
        parts = node.elts if isinstance(node, ast.Tuple | ast.List) else [node] if node else []
        values = [part.value if isinstance(part, ast.Constant) else None for part in parts]
        if not all(isinstance(value, str) and re.fullmatch(r"\w[\w.-]*", value) for value in values):
            raise BadInput(f"{target}: {constant} must be written out as a name in quotes.")
        return tuple(map(str, values))

    all_arguments = getattr(declared.get("ALL_ARGUMENTS"), "value", None) is True
    if names("EXTENDS") and names("TENSORS_FROM"):
        raise BadInput(f"{target} has both EXTENDS and TENSORS_FROM: keep one.")
    for constant in ("EXTENDS", "TENSORS_FROM"):
        if extends := names(constant):
            if extends[0] not in targets.TARGETS:
                raise BadInput(f"{target}: {constant} must be one of {', '.join(targets.TARGETS)}.")
            base = read_adapter(extends[0], bindings)
            packages, modes = base.packages + names("FRAMEWORK"), names("MODES") or base.modes
            return Adapter(
                (*base.sources, source),
                packages,
                modes,
                constant == "EXTENDS",
                base.runs_oracles,
                all_arguments,
                names("RECORD") or (base.namespaces if constant == "EXTENDS" else ()),
            )
    if not names("FRAMEWORK"):
        raise BadInput(f'{target} does not name the package under test: add FRAMEWORK = "its_name".')
    defined = {*declared, *(node.name for node in tree.body if isinstance(node, ast.FunctionDef))}
    if missing := [name for name in REQUIRED if name not in defined]:
        raise BadInput(f"{target} does not define {missing[0]}().")
    source += bindings(target) if target in targets.TARGETS else ""
    return Adapter(
        (source,),
        names("FRAMEWORK"),
        names("MODES") or ("eager",),
        runs_oracles=target == "numpy",
        all_arguments=all_arguments,
        namespaces=names("RECORD"),
    )


def _read(target: str) -> tuple[str, ast.Module]:
    if target in targets.TARGETS:
        files = sorted(Path(targets.__file__).parent.rglob(f"{target}.py"), key=lambda path: len(path.parts))
        source = "\n\n".join(path.read_text("utf-8") for path in files)
        return source, parse(source, target)
    path = Path(target)
    try:
        if not path.is_file():
            raise BadInput(f"{target!r} is neither an adapter file nor one of {', '.join(targets.TARGETS)}.")
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{target} is larger than the 1 MiB that an adapter may be.")
        source = decode_source(path.read_bytes())
        return source, parse(source, target)
    except OSError as error:
        raise BadInput(f"Cannot read {target}: {error.strerror}.") from error
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadInput(f"{target} is not valid Python: {error}") from error
