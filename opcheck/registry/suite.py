"""The names of the suite's ops and what their bindings call, without loading the suite."""

import ast
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from opcheck.registry.blobs import Blobs, digest_of_sources
from opcheck.registry.calls import names_used
from opcheck.registry.python import phrases, squash

Calls = Mapping[str, Sequence[str]]
"""By built-in op, the framework's functions that it checks: `paddle.take_along_axis`, or a method's `.max`.

An op that the target lacks has none.
"""

_ROOT = Path(__file__).parents[1]
_COMMON = 5
"""What this many bindings call is how they shape their arguments."""


def suite_names(blobs: Blobs) -> list[str]:
    """NumPy takes longer to import than most changes take to scan, so the names are kept with the scan."""
    return blobs.keep(_names, bindings_version())


def suite_calls(blobs: Blobs) -> Mapping[str, Calls]:
    """By the name of the package that a built-in target tests."""
    return blobs.derive(_kept_calls, blobs)


def bindings_version() -> str:
    return digest_of_sources(_ROOT / "ops") + digest_of_sources(_ROOT / "targets")


def last_name(call: str) -> str:
    return call.rpartition(".")[2]


def main_calls(calls: Calls) -> dict[str, list[str]]:
    """Without those that only prepare an argument or a result: a `gather` checks no `reshape`."""
    named = {op: {squash(last_name(call)) for call in own} for op, own in calls.items()}
    users = Counter(name for own in named.values() for name in own)
    taken = {squash(op) for op, own in named.items() if squash(op) in own}

    def rank(op: str, call: str) -> tuple[bool, ...]:
        name = squash(last_name(call))
        if name.startswith(squash(op)) or squash(op) in phrases(last_name(call)):
            return (False,)
        return True, users[name] >= _COMMON, name in taken, call.startswith(".")

    best = {op: min((rank(op, call) for call in own), default=None) for op, own in calls.items()}
    return {op: [call for call in own if rank(op, call) == best[op]] for op, own in calls.items()}


def _names() -> list[str]:
    from opcheck.ops import OPS

    return [op.name for op in OPS]


def _kept_calls(blobs: Blobs) -> Mapping[str, Calls]:
    return blobs.keep(built_in_calls, bindings_version())


@cache
def built_in_calls() -> Mapping[str, Calls]:
    from opcheck.ops import OPS
    from opcheck.running.bindings import source_of_binding

    found = {}
    for path in sorted((_ROOT / "targets").glob("[!_]*.py")):
        target = _Target(path)
        calls = {op.name: [op.name] * (f"op_{op.name}" in target.assigned) for op in OPS}
        for op in (op for op in OPS if path.stem in op.bindings):
            binding = ast.parse(source_of_binding(op, path.stem))
            calls[op.name] = target.calls_of(binding, {each.name for each in op.inputs})
        if any(calls.values()):
            found[ast.literal_eval(target.assigned["FRAMEWORK"])] = main_calls(calls)
    return found


class _Target:
    """The names among which its bindings run."""

    def __init__(self, path: Path) -> None:
        body = ast.parse(path.read_text(encoding="utf-8")).body
        imports = (alias for each in body if isinstance(each, ast.Import) for alias in each.names)
        self.assigned = {
            ast.unparse(each.targets[0]): each.value for each in body if isinstance(each, ast.Assign)
        }
        self._modules = {alias.asname: alias.name for alias in imports if alias.asname}
        self._helpers = {each.name: each for each in body if isinstance(each, ast.FunctionDef)}

    def calls_of(self, binding: ast.AST, tensors: set[str]) -> list[str]:
        """Where it leaves all to the target's helpers, theirs."""
        names = (each.id for each in ast.walk(binding) if isinstance(each, ast.Name))
        helpers = [self._helpers[name] for name in names if name in self._helpers]
        return self._calls_in([binding], tensors) or self._calls_in(helpers, tensors)

    def _calls_in(self, codes: Iterable[ast.AST], tensors: set[str]) -> list[str]:
        used = (
            name.partition(".")
            for code in codes
            for name in names_used(code, tensors)
            if _is_call_of_op(name)
        )
        return [f"{self._modules.get(root, root)}.{rest}" for root, _, rest in used]


def _is_call_of_op(name: str) -> bool:
    from opcheck.core.dtypes import BY_NAME

    last = last_name(name)
    of_dict = hasattr(dict, last) and not last.startswith("__")
    return not (of_dict or last in BY_NAME or ".dtypes." in name)
