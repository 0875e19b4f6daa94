"""Paddle at one commit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

from opcheck.registry.cells import Cell, Registry
from opcheck.registry.cmake import read_script
from opcheck.registry.definitions import read_native
from opcheck.registry.edited_kernels import EditedKernel
from opcheck.registry.inventory import TESTS, Inventory, Reach, Span
from opcheck.registry.paddle import bound, includes, tests, xpu
from opcheck.registry.paddle.apis import Api, ops_by_api, read_apis
from opcheck.registry.paddle.builds import find_builds
from opcheck.registry.paddle.edited_kernels import edited_kernels
from opcheck.registry.paddle.ops import Entry, Ops, link_ops, of_one_family, read_entries
from opcheck.registry.paddle.reach import reaches
from opcheck.registry.paddle.registry import assemble
from opcheck.registry.paddle.sources import Source, read_dtypes, read_functions, read_source
from opcheck.registry.python import dotted
from opcheck.registry.suite import Calls, suite_calls
from opcheck.registry.tested import Test

ROOTS = ("paddle/phi/", "paddle/pten/", "paddle/fluid/operators/")

# The first that fits. YAML files and op lists have moved several times, so only their names are relied on.
_KINDS = re.compile(
    r"(?P<yaml>(?!paddle/cinn/|.*/prim)(python/)?paddle/(.*/)?(\w*(ops|backward|api|static|onednn)|op_compat|op_version)\.yaml)"
    r"|(?P<op_list>paddle/.*/xpu\d+_op_list\.(cc|h))"
    r"|(?P<dtypes>paddle/(phi|pten)/common/data_type\.h)"
    r"|(?P<shapes>paddle/(phi|pten)/infermeta/.*\.(cc|h))"
    rf"|(?P<cmake>({'|'.join(ROOTS)})(.*/)?CMakeLists\.txt)"
    rf"|(?P<source>({'|'.join(ROOTS)}).*\.(cc|cu|kps|h|cuh|hpp))"
    r"|(?P<python>python/paddle/.*\.py)"
    r"|(?P<native>paddle/.*\.(cc|cu|kps|h|cuh|hpp))"
)
_TEST_FILE = re.compile(r"(test_[^/]*|white_list/op_\w+)\.py$")


class Paddle(Inventory):
    scanner = "paddle"
    parsers = {
        "source": read_source,
        "cmake": read_script,
        "op_list": xpu.read_op_list,
        "dtypes": read_dtypes,
        "yaml": read_entries,
        "shapes": read_functions,
        "python": read_apis,
        "test": tests.read_pieces,
        "native": read_native,
    }

    _alike: "Paddle | None" = None
    """Another commit's inventory with the same kernels and ops, which need not be worked out twice."""

    def edited(self, edits: Mapping[str, str | None]) -> Self:
        other = super().edited(edits)
        if all(other.files[kind] is self.files[kind] for kind in ("source", "yaml")):
            other._alike = self._alike or self
        return other

    @staticmethod
    def kind_of(path: str) -> str | None:
        if "test" in path and TESTS.search(path):  # the search is slow, and is made for every path
            return "test" if _TEST_FILE.search(path) else None
        found = _KINDS.fullmatch(path)
        return found.lastgroup if found else None

    @cached_property
    def sources(self) -> Mapping[str, Source]:
        """A file that includes a header with registration macros is read together with it."""
        if self._alike:
            return self._alike.sources
        sources: dict[str, Source] = self.read("source")
        blobs, borrowing = self.files["source"], defaultdict(list)
        lenders = [
            path
            for path, each in sources.items()
            if each.mentions_registration and path.endswith(includes.HEADERS)
        ]
        for lender in sorted(lenders):
            for path in includes.dependents([lender], self.included_by):
                if not path.endswith(includes.HEADERS):
                    borrowing[path].append(blobs[lender])
        joined = {path: " ".join([*headers, blobs[path]]) for path, headers in borrowing.items()}
        return sources | self.blobs.learn(read_source, joined)

    @cached_property
    def included_by(self) -> Mapping[str, Sequence[str]]:
        graph = {path: source.includes for path, source in self.read("source").items()}
        return self.blobs.derive(includes.includers, graph)

    @cached_property
    def ops(self) -> Ops:
        if self._alike:
            return self._alike.ops
        return self.blobs.derive(link_ops, self._entries, self._base_names)

    @cached_property
    def apis(self) -> Mapping[str, set[str]]:
        calling = {path: apis for path, apis in self.read("python").items() if len(apis) > 1}
        return self.blobs.derive(ops_by_api, calling, self.ops)

    @cached_property
    def registry(self) -> Registry:
        said = {
            path: (source.registrations, source.doubts)
            for path, source in self.sources.items()
            if (source.registrations or source.doubts) and not path.endswith(includes.HEADERS)
        }
        scripts, op_lists = self.read("cmake"), self.read("op_list")
        builds = self.blobs.derive(find_builds, said.keys(), scripts)
        renamed = [pair for entries in self._entries.values() for entry in entries for pair in entry.renamed]
        renamed += ((new, old) for old, new in self._base_names)
        on_xpu = self.blobs.derive(xpu.allowed, list(op_lists.values()), renamed) if op_lists else {}
        dtypes = next(iter(self.read("dtypes").values()), ())
        read = {"source": self.sources, "cmake": scripts, "op_list": op_lists, "yaml": self._entries}
        unread = frozenset[str]().union(
            *(self.files[kind].keys() - found.keys() for kind, found in read.items())
        )
        return self.blobs.derive(assemble, said, builds, dtypes, on_xpu, unread)

    def op_of(self, cell: Cell) -> str:
        return self.ops.of_operator(cell.kernel) if cell.legacy else self.ops.of_kernel(cell.kernel)

    def ops_in(self, path: str) -> set[str]:
        """Those whose kernels or operators a source file registers."""
        source = self.sources.get(path, Source())
        kernels = {Cell(what.kernel, "", "", what.legacy) for _, what, _ in source.registrations}
        operators = [*source.operators, *(old for old, _ in source.base_names)]
        return {*map(self.op_of, kernels), *map(self.ops.of_operator, operators)}

    def may_move_cells(self, paths: Collection[str]) -> bool:
        return any(self.kind_of(path) in ("source", "cmake", "op_list", "dtypes", "yaml") for path in paths)

    def spans(self) -> Mapping[str, Sequence[Span]]:
        spans: dict[str, set[Span]] = {op: set() for op in self.ops.names.values()}
        for path, source in self.sources.items():
            own = [name for name in source.includes if includes.family(name) == includes.family(path)]
            for op in self.ops_in(path):
                spans.setdefault(op, set()).update(
                    Span(each) for each in (path, *own) if each in self.sources
                )
        files: dict[str, Sequence[Api]] = self.read("python")
        for path, apis in files.items():
            for api in apis:
                # An optimizer or a pass that appends many ops is none of theirs.
                if len(ops := api.ops(self.ops) & spans.keys()) <= 2:
                    for op in ops:
                        spans[op].add(Span(path, api.first, api.last, api.name))
        return {op: sorted(found, key=lambda span: span[:2]) for op, found in spans.items()}

    def tests(self, ops: Collection[str] | None = None) -> Mapping[str, Sequence[Test]]:
        paths = None
        if ops is not None:
            names = self._names_for(set(ops))
            paths = [
                path
                for path, found in self.blobs.learn(tests.read_names, self.files["test"]).items()
                if not names.isdisjoint(found) or tests.subject_of_file(path) in names
            ]
        files: dict[str, Sequence[tests.Case]] = self.read("test", paths)
        by_op = defaultdict(list)
        for path in sorted(files):
            for case in files[path]:
                for op in tests.subjects(path, case, self.ops, self.apis):
                    by_op[op].append(tests.as_test(path, case))
        return dict(by_op)

    def checked_by(self) -> Mapping[str, Sequence[str]]:
        """A repository's own op has no binding here, and goes by its name, which is an op's or an API's."""
        suite = set(self.suite)
        by_op = {op: [name for name in names if name in suite] for op, names in self._bound.ops.items()}
        for name in sorted(suite.difference(self._calls)):
            for op in [name] if name in self.ops.names else of_one_family(self.apis.get(name, {name})):
                by_op.setdefault(op, []).append(name)
        return {op: names for op, names in by_op.items() if names}

    def reach(self, before: Self, paths: Collection[str]) -> Iterable[Reach]:
        yield from reaches(paths, before, self)
        if edited := [path for path in paths if path.startswith(bound.folders_of(self._calls))]:
            was = set[bound.Function]().union(*before._functions(paths).values())
            now = self._functions(edited)
            changed = [(path, each) for path in now for each in now[path] if each not in was]
            for path, each in changed:
                ops = self._bound.functions.get((path, each.name), ())
                functions = [] if ops or each.ops else [dotted(path, each.name)]
                yield Reach(frozenset(ops), functions=frozenset(functions))

    def edited_kernels(self, before: Self, path: str) -> Sequence[EditedKernel]:
        return edited_kernels(path, before, self)

    @property
    def _calls(self) -> Calls:
        return suite_calls(self.blobs)["paddle"]

    @cached_property
    def _bound(self) -> bound.Bound:
        folders = bound.folders_of(self._calls)
        functions = self._functions(path for path in self.files["python"] if path.startswith(folders))
        return self.blobs.derive(bound.bind, self._calls, functions, self.ops, self.apis)

    def _functions(self, paths: Iterable[str]) -> Mapping[str, Sequence[bound.Function]]:
        files = self.files["python"]
        return self.blobs.learn(
            bound.read_public_functions, {path: files[path] for path in paths if path in files}
        )

    def _names_for(self, ops: set[str]) -> set[str]:
        """All by which a test can refer to one of `ops`."""
        known = (self.ops.names, self.ops.older_names, self.ops.kernels)
        names = ops | {name for mapping in known for name, op in mapping.items() if op in ops}
        names |= {api for api, called in self.apis.items() if called & ops}
        return {name + suffix for name in names for suffix in ("", "_", "_grad", "_v2")}

    @cached_property
    def _entries(self) -> Mapping[str, Sequence[Entry]]:
        return self.read("yaml")

    @cached_property
    def _base_names(self) -> list[tuple[str, str]]:
        return sorted(pair for source in self.sources.values() for pair in source.base_names)
