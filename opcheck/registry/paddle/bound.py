"""Which of Paddle's ops the suite's bindings reach, through the Python functions that they call."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from opcheck.naming import words_in
from opcheck.registry.blobs import digest
from opcheck.registry.paddle.apis import ops_called, without_docstrings
from opcheck.registry.paddle.ops import Ops, of_one_family
from opcheck.registry.python import squash, statements
from opcheck.registry.suite import Calls

_CALLED = re.compile(r"(?<![\w.])(?:paddle\.(?:\w+\.)*)?(\w+)\(")
_ALIAS = re.compile(r"(\w+) = (\w+)\s*(?:#|$)")
_VAGUE = frozenset({"d", "v", "fused", "with", "loss", "nd", "op", "to", "as"})
_DEEPEST = 3
_INDEXING = {"getitem": ("slice", "strided_slice"), "setitem": ("set_value", "set_value_with_tensor")}
"""These are written in C++, with no Python function to read."""


class Function(NamedTuple):
    name: str
    digest: int
    ops: tuple[str, ...]
    functions: tuple[str, ...]
    is_alias: bool = False


class Bound(NamedTuple):
    ops: Mapping[str, list[str]]
    """By op of Paddle, the suite's ops that check it."""
    functions: Mapping[tuple[str, str], set[str]]
    """The ops of each bound function, by its path and name. One such as `var` is an op of its own."""


def read_public_functions(text: str) -> tuple[Function, ...]:
    found = []
    for each in statements(text):
        if each.keyword == "def":
            code = without_docstrings(each.text)
            called = tuple(sorted(set(_CALLED.findall(code)) - {each.name}))
            found.append(Function(each.name, digest([code]), ops_called(code), called))
        elif alias := _ALIAS.match(each.text):
            found.append(Function(alias[1], 0, (), (alias[2],), is_alias=True))
    return tuple(found)


def folders_of(calls: Calls) -> tuple[str, ...]:
    """Where the bindings' functions may be defined. Those of `paddle` itself are in `tensor`."""
    modules = {
        call.rpartition(".")[0] for own in calls.values() for call in own if call.startswith("paddle.")
    }
    return tuple(
        sorted(f"python/{each.replace('.', '/')}" for each in modules - {"paddle"} | {"paddle.tensor"})
    )


def bind(
    calls: Calls, files: Mapping[str, Iterable[Function]], ops: Ops, apis: Mapping[str, set[str]]
) -> Bound:
    """`apis` has the ops of every function and class by its name alone, for those that `files` lack."""
    library = _Library(files, ops)
    by_op: dict[str, list[str]] = defaultdict(list)
    functions = {}
    for name, own in calls.items():
        reached = set()
        for module, _, api in (call.rpartition(".") for call in own):
            api = api.strip("_")
            if found := None if module.endswith("_C_ops") else library.find(api, module.replace(".", "/")):
                path, function = found
                composite = set() if ops.named(function.name) else {function.name}
                functions[path, function.name] = library.ops_of(path, function) or composite
                reached |= functions[path, function.name]
            elif api in apis and api not in ops.names:
                reached |= of_one_family(apis[api])
            else:  # older versions generate the functions of many ops
                reached.update(ops.names[each] for each in _INDEXING.get(api, [api]) if each in ops.names)
        for op in sorted(reached):
            by_op[op].append(name)
    return Bound(dict(by_op), functions)


class _Library:
    def __init__(self, files: Mapping[str, Iterable[Function]], ops: Ops) -> None:
        self._ops = ops
        self._functions: dict[str, list[tuple[str, Function]]] = defaultdict(list)
        for path in sorted(files):
            for function in files[path]:
                self._functions[function.name].append((path, function))

    def find(self, name: str, near: str) -> tuple[str, Function] | None:
        """`paddle.unfold` and `paddle.nn.functional.unfold` are different ops."""
        near = "paddle/tensor" if near in ("", "paddle") else near
        found = max(
            self._functions.get(name, ()),
            key=lambda each: (near in each[0], "/tensor/" in each[0], bool(each[1].ops or each[1].functions)),
            default=None,
        )
        if found and found[1].is_alias:
            originals = self._functions.get(found[1].functions[0], ())
            return next((each for each in originals if each[0] == found[0]), None)
        return found

    def ops_of(self, path: str, function: Function) -> set[str]:
        """`sum` also casts, and `mse_loss` subtracts. Those ops have functions of their own."""
        called = self._called(path, function, _DEEPEST)
        akin = {op for op in called if _are_akin(op, function.name)}
        unclaimed = {op for op in called if op not in self._functions}
        if namesakes := {op for op in called if squash(op) == squash(function.name)}:
            return namesakes | (akin & unclaimed)
        own = called if len(called) == 1 else akin | unclaimed
        # Older versions have no `_C_ops`.
        return own or {self._ops.names[name] for name in [function.name] if name in self._ops.names}

    def _called(self, path: str, function: Function, depth: int) -> set[str]:
        """With those of the functions to which it hands its work, as `conv2d` does to `_conv_nd`."""
        own = {op for name in function.ops if (op := self._ops.named(name))}
        callees = [found for name in function.functions if depth and (found := self.find(name, path))]
        if own or len(callees) > 1:
            callees = [each for each in callees if _are_akin(each[1].name, function.name)]
        return own.union(*(self._called(*each, depth - 1) for each in callees))


def _are_akin(one: str, other: str) -> bool:
    first, second = (
        {word for word in words_in(name, digits_apart=True) if word.isalpha()} for name in (one, other)
    )
    return bool((first & second) - _VAGUE)
