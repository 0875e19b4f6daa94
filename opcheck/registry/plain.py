"""A framework with no scanner. Its ops are the suite's, found by name in its source and its tests."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from opcheck.registry import tested
from opcheck.registry.blobs import digest
from opcheck.registry.cells import DEVICES
from opcheck.registry.inventory import INERT, TESTS, Inventory, Reach, Span
from opcheck.registry.python import members, squash, statements, words
from opcheck.registry.tested import Test

_OTHER_NAMES = {
    "concat": ("cat", "concatenate"),
    "equal": ("eq",),
    "gaussian": ("randn", "normal"),
    "greater_equal": ("ge",),
    "greater_than": ("gt", "greater"),
    "less_equal": ("le",),
    "less_than": ("lt", "less"),
    "matmul": ("dot",),
    "multiply": ("mul",),
    "not_equal": ("ne", "neq"),
    "uniform": ("rand",),
}
_ASIDE = re.compile(r"(^|/)(autogen|extra|scripts|third_party|tools)/")
_NATIVE = re.compile(r"\.(c|cc|cpp|cu|cuh|h|hip|hpp|metal|rs)$")
_CALL = re.compile(r"\b(\w+)\(")
_FILE_SUFFIX = re.compile("(kernels?|ops?|impl)+$")


class Defined(NamedTuple):
    name: str
    first: int
    last: int | None
    digest: int


def read_definitions(source: str) -> frozenset[Defined]:
    """Those at the top level, and a tensor's methods: `add` and `shape` mean other things elsewhere."""
    found = []
    for outer in statements(source):
        found.append(("", outer))
        if outer.name.endswith(("Tensor", "Mixin")):
            found += ((f"{outer.name}.", method) for method in members(outer))
    return frozenset(
        Defined(owner + each.name, each.first, each.last, digest([each.text]))
        for owner, each in found
        if each.name
    )


def read_test_functions(source: str) -> dict[Test, int]:
    """Each with a digest of its text."""
    found, top = {}, list(statements(source))
    differentiating = {
        each.name for each in top if each.keyword == "def" and tested.checks_gradients(each.text)
    }
    for outer in top:
        owner, functions = (f"{outer.name}.", members(outer)) if outer.keyword == "class" else ("", [outer])
        outer_skip = tested.skip_of(outer.text)
        for function in functions:
            if function.name.startswith("test"):
                code = tested.without_comments(function.text)
                skip = "always" if outer_skip == "always" else tested.skip_of(code) or outer_skip
                dtypes = tested.dtypes_in(code) or frozenset({"float32"})
                devices = frozenset(() if skip == "always" else DEVICES)
                delegates = "forward_only" not in code and not differentiating.isdisjoint(_CALL.findall(code))
                backward = delegates or tested.checks_gradients(code)
                loosened = tested.loosened(code, dtypes)
                test = Test(
                    "", function.first, owner + function.name, devices, dtypes, backward, skip, loosened
                )
                found[test] = digest([code])
    return found


def read_nothing(_source: str) -> None:
    """Native files are matched by their names alone."""


class Plain(Inventory):
    parsers = {"python": read_definitions, "test": read_test_functions, "native": read_nothing}

    @staticmethod
    def kind_of(path: str) -> str | None:
        if INERT.search(path) or _ASIDE.search(path):
            return None
        if TESTS.search(path):
            return "test" if path.endswith(".py") else None
        if path.endswith(".py"):
            return "python"
        return "native" if _NATIVE.search(path) else None

    def spans(self) -> Mapping[str, Sequence[Span]]:
        spans: dict[str, list[Span]] = {op: [] for op in self.suite}
        for path, definitions in sorted(self.read("python").items()):
            for each in sorted(definitions):
                if op := self._defined(each.name):
                    spans[op].append(Span(path, each.first, each.last, each.name))
        for path in sorted(self.files["native"]):
            if op := self._filed(path):
                spans[op].append(Span(path))
        return spans

    def tests(self, ops: Collection[str] | None = None) -> Mapping[str, Sequence[Test]]:
        tests = defaultdict(list)
        for path, found in sorted(self.read("test").items()):
            for test in found:
                if op := self._tested(path, test):
                    tests[op].append(replace(test, path=path))
        return dict(tests)

    def checked_by(self) -> Mapping[str, Sequence[str]]:
        return {op: [op] for op in self.suite}

    def reach(self, before: Self, paths: Collection[str]) -> Iterable[Reach]:
        edited = set(self._pieces(paths)).symmetric_difference(before._pieces(paths))
        ops = {op for op, _, _ in edited} | {
            self._filed(path) for path in paths if self.kind_of(path) == "native"
        }
        # Ops are built from one another, and without a scanner there is no telling how.
        shared = not all(INERT.search(path) or TESTS.search(path) for path in paths)
        return [Reach(frozenset(filter(None, ops)), shared)]

    def _pieces(self, paths: Collection[str]) -> Iterator[tuple[str | None, str, int]]:
        for path, definitions in self.read("python", paths).items():
            yield from ((self._defined(each.name), path, each.digest) for each in definitions)
        for path, tests in self.read("test", paths).items():
            yield from ((self._tested(path, test), path, text) for test, text in tests.items())

    @cached_property
    def _ops(self) -> dict[str, str]:
        return {squash(name): op for op in self.suite for name in (op, *_OTHER_NAMES.get(op, ()))}

    def _defined(self, name: str) -> str | None:
        return self._ops.get(squash(name.rpartition(".")[2]))

    def _filed(self, path: str) -> str | None:
        return self._ops.get(_FILE_SUFFIX.sub("", squash(PurePosixPath(path).stem)))

    def _tested(self, path: str, test: Test) -> str | None:
        """The op that its name begins with, or else its class's or its file's."""
        for name in (*reversed(test.name.split(".")), PurePosixPath(path).stem):
            parts = [word for word in words(name) if word != "test"]
            for length in range(len(parts), 0, -1):
                if op := self._ops.get("".join(parts[:length])):
                    return op
        return None
