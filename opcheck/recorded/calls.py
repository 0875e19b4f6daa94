"""A file of recorded calls: one JSON object a line. It is data, may be a stranger's, and needs no NumPy."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from opcheck.core.errors import BadInput
from opcheck.core.report_json import NOT_FINITE
from opcheck.running.harness.recorded import plain
from opcheck.running.harness.recorded.plain import MAX_ELEMENTS, MAX_TENSORS, MAX_VALUES, TYPES

FORMAT = 1
MAX_BYTES = 32 * 2**20
MAX_LINE = 4 * 2**20
MAX_CALLS = 20_000
MAX_CALLS_AN_API = 64
MAX_RANK = 16
API = re.compile(r"(?=.{3,120}$)[A-Za-z_]\w*(\.[A-Za-z_]\w*)+", re.ASCII)
NAME = re.compile(r"[A-Za-z_]\w{0,119}", re.ASCII)
_LINE = re.compile(r"\S.*")
LAYOUT = re.compile(r"[a-z\d]{0,12}", re.ASCII)


@dataclass(frozen=True)
class Tensor:
    """It has its `values`, a complex one's parts in turn, or else a `range` from which to draw some."""

    shape: tuple[int, ...]
    dtype: str
    values: tuple[float | str, ...] = ()
    range: tuple[int, ...] = ()
    layout: str = ""


@dataclass(frozen=True)
class Call:
    """In `args` and `kwargs`, `{"tensor": 0}` stands for the first of `tensors`. Any other argument is JSON's
    own, or an object with one key: `dtype`, `tuple`, `slice`, `ellipsis`, `complex` or `float`.

    `returns` lists the types of its outputs, and is empty where it needed another device. It is `random` if
    no seed makes it repeat itself. `kernels` are those that the framework says it ran, and `example` made it.
    """

    api: str
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    tensors: tuple[Tensor, ...] = ()
    returns: tuple[str, ...] = ()
    random: bool = False
    kernels: tuple[str, ...] = ()
    example: str = ""

    @property
    def elements(self) -> int:
        return sum(math.prod(each.shape) for each in self.tensors)


def dumps(calls: Iterable[Call]) -> str:
    def filled(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: value for name, value in pairs if value or name == "shape"}

    lines = ({"format": FORMAT, **asdict(call, dict_factory=filled)} for call in calls)
    return "".join(json.dumps(line, allow_nan=False, separators=(",", ":")) + "\n" for line in lines)


def load(path: Path) -> tuple[Call, ...]:
    try:
        with path.open("rb") as file:
            return loads(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


@lru_cache(maxsize=2)
def loads(text: str | bytes) -> tuple[Call, ...]:
    if len(text) > MAX_BYTES:
        raise BadInput(f"A file of calls may hold {MAX_BYTES >> 20} MiB.")
    try:
        text = text.decode("utf-8-sig") if isinstance(text, bytes) else text
    except UnicodeDecodeError:
        raise BadInput("A file of calls must be UTF-8.") from None
    lines = list(islice(_LINE.finditer(text), MAX_CALLS + 1))
    if len(lines) > MAX_CALLS:
        raise BadInput(f"A file may hold {MAX_CALLS} calls.")
    calls = []
    for line in lines:
        try:
            _require(line.end() - line.start() <= MAX_LINE, f"it is longer than {MAX_LINE >> 20} MiB")
            document = json.loads(line[0], parse_constant=_no_constant)
            _require(isinstance(document, dict), "it must be a JSON object")
            given = document.get("format")
            _require(given == FORMAT, f"it has format {given!r:.20}, and this version reads {FORMAT}")
            calls.append(read_call(document))
        except (ValueError, RecursionError) as error:
            number = text.count("\n", 0, line.start()) + 1
            raise BadInput(f"Line {number} is not a recorded call: {error}.") from None
    if crowded := [api for api, own in by_api(calls).items() if len(own) > MAX_CALLS_AN_API]:
        raise BadInput(f"{crowded[0]} has more than {MAX_CALLS_AN_API} calls.")
    return tuple(calls)


def read_call(document: Mapping[str, Any]) -> Call:
    """Raises ValueError."""
    api, kwargs = _member(document, "api", str), _member(document, "kwargs", dict)
    _require(API.fullmatch(api), '"api" must be a dotted name')
    tensors = tuple(map(_tensor, _list(document, "tensors", (dict,), MAX_TENSORS)))
    call = Call(
        api,
        _member(document, "args", list),
        kwargs,
        tensors,
        returns=_list(document, "returns", (str,), MAX_TENSORS),
        random=_member(document, "random", bool),
        kernels=_list(document, "kernels", (str,), MAX_VALUES),
        example="".join(filter(str.isprintable, _member(document, "example", str)[:200])),
    )
    for name in (*kwargs, *call.kernels, *call.returns):
        _require(NAME.fullmatch(name), f"{name!r:.40} is not a name")
    plain.decode(
        [call.args, list(kwargs.values())],
        {
            "tensor": lambda at: _require(type(at) is int and 0 <= at < len(tensors), "it lacks a tensor"),
            "dtype": lambda name: _require(name in TYPES, f"{name!r:.40} is no type"),
        },
        depth=-1,
    )
    return call


def by_api(calls: Iterable[Call]) -> dict[str, list[Call]]:
    """Each API's calls, in the file's order."""
    grouped = defaultdict(list)
    for call in calls:
        grouped[call.api].append(call)
    return dict(grouped)


def apis_by_op(calls: Iterable[Call]) -> dict[str, set[str]]:
    """The APIs that reach each of the framework's ops: by their kernels where it names them, else by name."""
    calls, reached = list(calls), defaultdict(set)
    names_kernels = {call.api.partition(".")[0] for call in calls if call.kernels}
    for call in calls:
        # A call that needs another device may have stopped short of its kernel.
        is_told = call.returns and call.api.partition(".")[0] in names_kernels
        for op in call.kernels if is_told else (*call.kernels, call.api.rpartition(".")[2]):
            reached[op].add(call.api)
    return dict(reached)


def _tensor(document: Mapping[str, Any]) -> Tensor:
    tensor = Tensor(
        _list(document, "shape", (int,), MAX_RANK),
        _member(document, "dtype", str),
        _list(document, "values", (int, float, str), 2 * MAX_VALUES),
        _list(document, "range", (int,), 2),
        _member(document, "layout", str),
    )
    _require(tensor.dtype in TYPES, f"{tensor.dtype!r:.40} is no type")
    _require(LAYOUT.fullmatch(tensor.layout), f"{tensor.layout!r:.40} is no layout")
    _require(min(tensor.shape, default=0) >= 0, "a size is negative")
    _require(
        math.prod(filter(None, tensor.shape)) <= MAX_ELEMENTS, f"a tensor has over {MAX_ELEMENTS} elements"
    )
    is_inexact = tensor.dtype.startswith(("float", "bfloat", "complex"))
    for value in (*tensor.values, *tensor.range):
        fits = abs(value) < 2**63 or value == -(2**63) if isinstance(value, int) else is_inexact
        _require(fits and (value in NOT_FINITE or not isinstance(value, str)), f"{value!r:.40} is no value")
    if tensor.range:
        _require(tensor.range[1:] >= tensor.range[:1], '"range" must be a low and a high end')
    else:
        count = math.prod(tensor.shape) * (2 if tensor.dtype.startswith("complex") else 1)
        _require(len(tensor.values) == count, "a tensor's values do not fill its shape")
    return tensor


def _member(document: Mapping[str, Any], name: str, kind: type) -> Any:
    value = document.get(name, kind())
    _require(type(value) is kind, f'"{name}" must be a {kind.__name__}')
    return value


def _list(document: Mapping[str, Any], name: str, kinds: tuple[type, ...], longest: int) -> tuple[Any, ...]:
    items = _member(document, name, list)
    _require(len(items) <= longest, f'"{name}" may hold {longest} items')
    _require(all(type(each) in kinds for each in items), f'"{name}" holds an item of the wrong type')
    return tuple(items)


def _no_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}")


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)
