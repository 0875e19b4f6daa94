"""The Python functions and classes that call Paddle's ops."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from opcheck.registry.blobs import digest
from opcheck.registry.paddle.ops import Ops
from opcheck.registry.python import LONG_STRING, squash, statements

_CALL = re.compile(r"_C_ops(?<!legacy_C_ops)\.(\w+)")
_DOCSTRING = re.compile(LONG_STRING)
_OPERATOR = re.compile(r"""(?:_legacy_C_ops\.|core\.ops\.|append_op\(\s*type=["'])(\w+)""")


class Api(NamedTuple):
    """One with no name stands for all else in its file."""

    name: str
    digest: int
    first: int = 0
    last: int | None = None
    calls: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()

    def ops(self, ops: Ops) -> set[str]:
        """`sum` also casts and fills, and is the API of neither."""
        called = {ops.named(name) or name.rstrip("_") for name in self.calls}
        called = called or {ops.of_operator(name.rstrip("_")) for name in self.operators}
        return {op for op in called if squash(op).startswith(squash(self.name))} or called

    def own_ops(self, ops: Ops) -> set[str]:
        """Those that it is the API of. An optimizer or a pass that appends many ops is none of theirs."""
        found = self.ops(ops)
        namesakes = all(squash(op).startswith(squash(self.name)) for op in found)
        return found if namesakes or len(found) <= 2 else set()


def without_docstrings(code: str) -> str:
    """Their examples call other ops."""
    return _DOCSTRING.sub("", code)


def ops_called(code: str) -> tuple[str, ...]:
    return tuple(sorted(set(_CALL.findall(code))))


def read_apis(text: str) -> tuple[Api, ...]:
    if not ("_C_ops" in text or "append_op" in text):
        return (Api("", digest([text])),)
    apis, rest = [], []
    for each in statements(text):
        code = without_docstrings(each.text)
        calls, operators = ops_called(code), tuple(sorted(set(_OPERATOR.findall(code))))
        if each.name and (calls or operators):
            apis.append(Api(each.name, digest([each.text]), each.first, each.last, calls, operators))
        else:
            rest.append(each.text)
    return (*apis, Api("", digest(rest)))


def ops_by_api(files: Mapping[str, Iterable[Api]], ops: Ops) -> dict[str, set[str]]:
    by_name: dict[str, set[str]] = defaultdict(set)
    for apis in files.values():
        for api in apis:
            if api.name:
                by_name[api.name] |= api.ops(ops)
    return dict(by_name)
