"""Which recorded APIs reach the ops and functions that a change touches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import dropwhile

from opcheck.recorded.calls import Call
from opcheck.registry.paddle.dispatched import ops_run
from opcheck.registry.python import squash, words
from opcheck.registry.spellings import names_of
from opcheck.registry.suite import Calls, built_in_calls, last_name


class RecordedApis:
    """`bindings` are those of `suite_calls`, for a caller that has them without loading the suite."""

    def __init__(self, calls: Iterable[Call], bindings: Mapping[str, Calls] | None = None) -> None:
        self._bindings = bindings
        self.ops_of: dict[str, set[str]] = {}
        """What each API ran, where the framework says. A name is no evidence there: `norm` runs `p_norm`."""
        self._by_op: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for call in calls:
            self.ops_of.setdefault(call.api, set()).update(ops_run(call))
        for api, ops in self.ops_of.items():
            for op in ops:
                self._by_op[op].add(api)
            for name in _spellings(api):
                self._by_name[name].add(api)
        reporting = {_package(api) for api, ops in self.ops_of.items() if ops}
        self._named_only = set(map(_package, self.ops_of)) - reporting

    def reaching(self, touched: str) -> set[str]:
        """`touched` is an op, or a function by its file: `src.acme.gates.swiglu`."""
        if "." in touched:
            return self._defined_as(touched)
        return self._by_op.get(touched, set()).union(
            *(self._named(touched, each) for each in self._named_only)
        )

    def _named(self, op: str, package: str) -> set[str]:
        bindings = built_in_calls() if self._bindings is None else self._bindings
        names = {squash(op), *names_of(op, bindings.get(package, {}))}
        return {api for name in names for api in self._by_name.get(name, ()) if _package(api) == package}

    def _defined_as(self, function: str) -> set[str]:
        """A package exports what its modules define, so the API whose name has most of the path is meant."""
        *path, name = function.split(".")

        def is_on_path(api: str) -> bool:
            remaining = iter(path)
            return last_name(api) == name and all(part in remaining for part in api.split(".")[:-1])

        found = list(filter(is_on_path, self._by_name.get(squash(name), ())))
        deepest = max((api.count(".") for api in found), default=0)
        return {api for api in found if api.count(".") == deepest}


def apis_touched(ops: Iterable[str], calls: Iterable[Call]) -> set[str]:
    """The APIs that a change touches. Give its edited functions too: `Impact.functions`, `Touched.names`."""
    return set[str]().union(*map(RecordedApis(calls).reaching, ops))


def _package(api: str) -> str:
    return api.partition(".")[0]


def _spellings(api: str) -> Iterator[str]:
    """A library may begin its names with its own, as in `liger_swiglu`."""
    yield squash(last_name(api))
    yield "".join(dropwhile(words(_package(api)).__contains__, words(last_name(api))))
