"""A framework with no scanner. Its ops are found by name in its source and its tests."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from opcheck.registry import edits, names, tested
from opcheck.registry.blobs import Blobs, digest
from opcheck.registry.cells import DEVICES
from opcheck.registry.definitions import (
    Code,
    Definition,
    Users,
    read_native,
    read_native_users,
    read_python,
    read_python_users,
)
from opcheck.registry.edited_kernels import EditedKernel
from opcheck.registry.inventory import INERT, TESTS, Inventory, Reach, Span
from opcheck.registry.owners import PLACES_OF_OPS, Owners, in_ops_folder, own_op, owners_in, place_of
from opcheck.registry.python import absolute_imports, dotted, import_names, members, squash, statements, words
from opcheck.registry.spellings import Spellings, spellings_of
from opcheck.registry.suite import suite_calls
from opcheck.registry.tested import Test
from opcheck.running.harness.recorded.public_api import PUBLIC

_ASIDE = re.compile(r"(^|/)(autogen|extra|scripts|third_party|tools)/")
_NATIVE = re.compile(r"\.(c|cc|cpp|cu|cuh|h|hip|hpp|metal|rs)$")
_DEVICES = {
    "cpu": ("cpu",), "cuda": ("cuda", "rocm"), "gpu": ("cuda", "rocm"), "hip": ("rocm",), "rocm": ("rocm",),
    "mps": ("mps",), "xpu": ("xpu",),
}  # fmt: skip
_CALL = re.compile(r"\b(\w+)\(")
_USERS = {"python": read_python_users, "native": read_native_users}


class Defined(NamedTuple):
    name: str
    first: int
    last: int | None
    digest: int


def read_definitions(source: str) -> frozenset[Defined]:
    """The functions and classes at the top level, and a tensor's methods."""
    found = (each for each in read_python(source).definitions if each.kind != "constant")
    return frozenset(Defined(each.name, each.first, each.last, each.digest) for each in found)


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
                name, calls = owner + function.name, _called(function.name, code)
                test = Test("", function.first, name, devices, dtypes, backward, skip, loosened, calls)
                found[test] = digest([code])
    return found


def read_nothing(_source: str) -> None:
    """The parser for a kind of file that is matched by its name alone."""


class Plain(Inventory):
    parsers = {"python": read_python, "test": read_test_functions, "native": read_native}

    def __init__(self, files: Mapping[str, str], blobs: Blobs, suite: Sequence[str]) -> None:
        super().__init__(files, blobs, suite)
        self._read: dict[str, Code] = {}
        self._by_name: dict[str, Mapping[str, Definition]] = {}
        self._users = cache(lambda at: list(self._find_users(at)))
        self._owned: dict[str, Owners] = {}
        self._imported_by: dict[str, Mapping[str, frozenset[str]]] = {}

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
        spans: dict[str, list[Span]] = {op: [] for op in self._ops.values()}
        for kind in _USERS:
            for path, code in sorted(self.read(kind).items()):
                owners = self._owners(path)
                if kind == "native":  # whose definitions have no lines
                    own = [(owners.file, Span(path))]
                else:
                    own = [
                        (owners.of(each.name), Span(path, each.first, each.last, each.name))
                        for each in sorted(code.definitions)
                        if each.kind != "constant"
                    ]
                for op, span in own:
                    if op:
                        spans[op].append(span)
        return spans

    def tests(self, ops: Collection[str] | None = None) -> Mapping[str, Sequence[Test]]:
        tests = defaultdict(list)
        for path, found in sorted(self.read("test").items()):
            for test in found:
                if op := self._tested(path, test):
                    tests[op].append(replace(test, path=path))
        return dict(tests)

    def checked_by(self) -> Mapping[str, Sequence[str]]:
        return self._spellings.checked_by

    def reach(self, before: Self, paths: Collection[str]) -> Iterable[Reach]:
        sides = {path: (before._pieces(path), self._pieces(path)) for path in paths}
        moved = edits.moved(sides.values())
        ops: set[str | None] = set()
        for path, (old, new) in sides.items():
            edited = (old.keys() ^ new.keys()) - moved
            for key in edited:
                side, piece = (self, new[key]) if key in new else (before, old[key])
                if isinstance(piece, Test):
                    ops.add(side._tested(path, piece))
                # Whoever used a helper that is gone was edited too. A helper's users are the present ones.
                elif side is self:
                    ops |= self._using(path, piece)
                else:
                    ops.add(before._owners(path).of(piece.name) or before._undeclared((path, piece)))
            # All of an op's own file is the op's, its imports too, unless it was only moved.
            if self.kind_of(path) in _USERS and not (moved.intersection([*old, *new]) and not edited):
                ops |= {before._owners(path).file, self._owners(path).file}
        # Ops are built from one another, and without a scanner there is no telling how.
        shared = not all(INERT.search(path) or TESTS.search(path) for path in paths)
        named = frozenset(filter(None, ops))
        functions = frozenset(name for name in named if "." in name)
        return [Reach(named - functions, shared, functions)]

    def edited_kernels(self, before: Self, path: str) -> Sequence[EditedKernel]:
        """Only in a folder that is named for a device. Elsewhere an op's name may be that of any flavour."""
        place = PurePosixPath(path)
        if place.parent.name not in _DEVICES or not {"quantized", "sparse", "nested"}.isdisjoint(place.parts):
            return ()
        backward = True if {"grad", "backward", "bwd"}.intersection(words(place.stem)) else None
        ops = sorted(op for reach in self.reach(before, [path]) for op in reach.ops)
        return [EditedKernel((op,), backward, _DEVICES[place.parent.name], is_guessed=True) for op in ops]

    def _pieces(self, path: str) -> Mapping[Hashable, Definition | Test]:
        """Each by something that changes when it does."""
        if self.kind_of(path) == "test":
            tests: dict[Test, int] = self.read("test", [path]).get(path, {})
            return {(test.name, text): test for test, text in tests.items()}
        return {(each.own_name, each.digest): each for each in self._code(path).definitions}

    def _code(self, path: str) -> Code:
        if path not in self._read:
            kind = self.kind_of(path) or ""
            self._read[path] = self.read(kind, [path]).get(path, Code()) if kind in _USERS else Code()
        return self._read[path]

    @cached_property
    def _ops(self) -> dict[str, str]:
        """By their squashed names: the suite's, and those that the library keeps in a folder of ops."""
        own = {}
        for kind in _USERS:
            for path, code in sorted(self.read(kind, filter(in_ops_folder, self.files[kind])).items()):
                if op := own_op(path, code.definitions):
                    own[squash(op)] = op
        return own | self._spellings.ops

    @cached_property
    def _spellings(self) -> Spellings:
        """A framework that has a built-in target is known by its package."""
        targets = suite_calls(self.blobs)
        packages = {path.partition("/")[0] for path in self.files["python"]}
        calls = next((targets[each] for each in targets if each in packages), {})
        return self.blobs.derive(spellings_of, self.suite, calls)

    @cached_property
    def _tested_ops(self) -> dict[str, str]:
        """A test of `conv1d` is that op's, though the framework may have only a `conv2d`."""
        return {squash(op): op for op in self.suite} | self._ops

    def _owners(self, path: str) -> Owners:
        if path not in self._owned:
            present = path in self.files.get(self.kind_of(path) or "", ())
            definitions = self._code(path).definitions
            self._owned[path] = owners_in(path, definitions, self._ops) if present else Owners(None, {})
        return self._owned[path]

    def _using(self, path: str, piece: Definition) -> set[str]:
        """Each kind has its own limit, so that many undeclared users hide no declared one."""
        at, found = (path, piece), set[str]()
        for owner in (self._declared, self._undeclared):
            found |= edits.ops_using(at, owner, self._users).union(filter(None, [owner(at)]))
        return found

    def _declared(self, at: tuple[str, Definition]) -> str | None:
        return self._owners(at[0]).of(at[1].name)

    def _undeclared(self, at: tuple[str, Definition]) -> str | None:
        """A tensor's public method is an op. A public function has its dotted name, as it may be any code."""
        path, each = at
        if not (path.endswith(".py") and PUBLIC.fullmatch(each.own_name)):
            return None
        if each.kind == "method":
            return each.own_name if self._has_tensor_class and not self._declared(at) else None
        # In `rms_norm.py`, a `gated_rms_norm` is that op's and may have calls of its own as well.
        is_namesake = each.name in self._owners(path).definitions
        return dotted(path, each.name) if each.kind == "function" and not is_namesake else None

    @cached_property
    def _has_tensor_class(self) -> bool:
        """Without one, a mixin's methods are no tensor's."""
        defined = (each for code in self._python.values() for each in code.definitions)
        return any(each.name.partition(".")[0].endswith("Tensor") for each in defined)

    def _find_users(self, at: tuple[str, Definition]) -> Iterator[tuple[str, Definition]]:
        """Of a helper, in its own file and in the files of ops that import it. An op is no helper."""
        path, used = at
        name, owners = used.own_name, self._owners(path)
        private = name.startswith("_") and not name.endswith("__")
        if not private and (used.name in owners.definitions or used.kind == "method"):
            return
        importers, files = self._importers(path), [path]
        if used.kind != "class":
            wanted = import_names(path, [used.name.partition(".")[0]])
            files += (each for each, imported in importers.items() if not wanted.isdisjoint(imported))
        kind = self.kind_of(path) or ""
        read: dict[str, Users] = self.blobs.learn(
            _USERS[kind], {each: self.files[kind][each] for each in files}
        )
        for each, users in read.items():
            # Whichever method of a class was edited, all that mention the class would seem to use it.
            direct = (user for user in users.get(name, ()) if used.kind != "class" or owners.of(user))
            yield from ((each, self._named(each)[user]) for user in direct)

    def _named(self, path: str) -> Mapping[str, Definition]:
        if path not in self._by_name:
            self._by_name[path] = {each.name: each for each in self._code(path).definitions}
        return self._by_name[path]

    def _importers(self, path: str) -> Mapping[str, frozenset[str]]:
        """The files of ops that import something of a file, each with all that it imports."""
        if path.endswith(".py") and path not in self._imported_by:
            self._read.update(self._python)
            wanted = import_names(
                path, {each.name.partition(".")[0] for each in self._code(path).definitions}
            )
            self._imported_by[path] = {
                each: imported
                for each, code in self._python.items()
                if not wanted.isdisjoint(imported := absolute_imports(each, code.imported))
                and any(self._owners(each))
            }
        return self._imported_by.get(path, {})

    @cached_property
    def _python(self) -> dict[str, Code]:
        return self.read("python")

    def _tested(self, path: str, test: Test) -> str | None:
        """The op that its name begins with, or else its class's or its file's."""
        place = place_of(path)
        filed = names.match(re.sub("^test_|_test$", "", place.stem), self._tested_ops)
        among_ops = place.of_ops or not PLACES_OF_OPS.isdisjoint(words(test.name.rpartition(".")[0]))
        for name in (*reversed(test.name.split(".")), place.stem):
            parts = [word for word in words(name) if word != "test"]
            op, length = names.leading(parts, self._tested_ops)
            # `test_max_pool` calls `max_pool`, and `test_shape_mismatch` in `test_softmax.py` is softmax's.
            calls = test.calls if test.name.endswith(name) else ""
            if not op or len(calls) > len("".join(parts[:length])):
                continue
            if not names.is_common(op, parts[:length]) or names.match("_".join(parts), self._tested_ops):
                return op
            if not filed and (among_ops or calls == parts[0]):
                return op
        return filed.op if filed else None


def _called(test: str, code: str) -> str:
    parts = words(test)[1:]
    beginnings = ("_".join(parts[:length]) for length in range(len(parts), 0, -1))
    return squash(next((each for each in beginnings if f".{each}(" in code or f" {each}(" in code), ""))
