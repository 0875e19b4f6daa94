"""What is known of a framework's ops at one commit. Each kind of framework has a subclass."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from opcheck.naming import TEST_PATH
from opcheck.registry.blobs import Blobs
from opcheck.registry.cells import Cell, Registry
from opcheck.registry.edited_kernels import EditedKernel
from opcheck.registry.tested import Test

T = TypeVar("T")

TESTS = TEST_PATH
INERT = re.compile(
    r"\.(md|rst|png|jpe?g|gif|svg)$|(^|/)(\.[^/]*(?<!\.gitmodules)|LICENSE|AUTHORS)$"
    r"|^(\.github|docs?|examples|benchmarks?)/"
)
"""Files that no op can depend on."""


class Span(NamedTuple):
    """Some lines that are an op's own. `name` is that of the function or class, where it is one."""

    path: str
    first: int = 1
    last: int | None = None
    name: str = ""


@dataclass(frozen=True)
class Reach:
    """The ops that an edit touches. `shared`: any other op may depend on it too, or there is no telling."""

    ops: frozenset[str] = frozenset()
    shared: bool = False
    functions: frozenset[str] = frozenset()
    """Edited public functions that are no op's, by their files: `src.acme.gates.swiglu`."""


class Inventory(ABC):
    """`files` maps each path of the commit to its blob. `suite` names opcheck's ops."""

    scanner: ClassVar[str | None] = None
    parsers: ClassVar[Mapping[str, Callable[..., Any]]]
    """By kind of file."""

    def __init__(self, files: Mapping[str, str], blobs: Blobs, suite: Sequence[str]) -> None:
        self.blobs = blobs
        self.suite = suite
        self.files = self._by_kind(files)

    def edited(self, edits: Mapping[str, str | None]) -> Self:
        """The inventory of a commit that differs in these paths. None stands for no file."""
        other = type(self)({}, self.blobs, self.suite)
        other.files = copy.copy(self.files)
        for kind, edited in self._by_kind(edits).items():
            if edited:
                merged = self.files[kind] | edited
                other.files[kind] = {path: blob for path, blob in merged.items() if blob}
        return other

    def prepare(self, files: Iterable[tuple[str, str]]) -> None:
        """Parse paths' blobs ahead of need, in a few large reads."""
        wanted: dict[str, dict[str, str]] = {}
        for path, blob in files:
            if kind := self.kind_of(path):
                wanted.setdefault(kind, {})[blob] = blob
        for kind, blobs in wanted.items():
            self.blobs.learn(self.parsers[kind], blobs)

    def read(self, kind: str, paths: Iterable[str] | None = None) -> dict[str, Any]:
        """What the parser of a kind makes of all such files, or of those among `paths`."""
        files = self.files[kind]
        chosen = files if paths is None else {path: files[path] for path in paths if path in files}
        return self.blobs.learn(self.parsers[kind], chosen)

    @cached_property
    def registry(self) -> Registry:
        return Registry()

    def op_of(self, cell: Cell) -> str:
        return cell.kernel

    def may_move_cells(self, paths: Collection[str]) -> bool:
        return False

    def edited_kernels(self, before: Self, path: str) -> Sequence[EditedKernel]:
        """Those of an edited file of compiled code. None where there is no telling."""
        return ()

    @staticmethod
    @abstractmethod
    def kind_of(path: str) -> str | None:
        """A key of `parsers`, or None for a file that is not read."""

    @abstractmethod
    def spans(self) -> Mapping[str, Sequence[Span]]:
        """The source of each op."""

    @abstractmethod
    def tests(self, ops: Collection[str] | None = None) -> Mapping[str, Sequence[Test]]:
        """The framework's own tests by op, for these ops at least."""

    @abstractmethod
    def checked_by(self) -> Mapping[str, Sequence[str]]:
        """For each of the framework's ops that opcheck covers, the suite's ops that do."""

    @abstractmethod
    def reach(self, before: Self, paths: Collection[str]) -> Iterable[Reach]:
        """What the edits of `paths` since `before` touch."""

    def _by_kind(self, files: Mapping[str, T]) -> dict[str, dict[str, Any]]:
        groups: dict[str, dict[str, T]] = {kind: {} for kind in self.parsers}
        for path, blob in files.items():
            if kind := self.kind_of(path):
                groups[kind][path] = blob
        return groups
