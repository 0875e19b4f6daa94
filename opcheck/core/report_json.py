"""Reports as JSON. Reading trusts nothing, since a report may be a stranger's upload."""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import MISSING, fields, is_dataclass, replace
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from opcheck.core.errors import BadInput
from opcheck.core.json_stream import JsonStream, Readable, TooManyValues, text_of
from opcheck.core.report import CaseResult, Report

FORMAT = 1
MAX_BYTES = 80 * 2**20
MAX_CASES = 500_000
MAX_TEXT = 20_000
AT_ONCE = 2 * 2**20
"""Up to this size the cases are decoded in one call, which takes two thirds of the time."""
CASE_ID = re.compile(r"[!-~]{1,200}")
NOT_FINITE = ("nan", "inf", "-inf")

Reader = Callable[[Any], Any]
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class Invalid(Exception):
    """`where` grows as the exception travels out of the document."""

    where = ""


def dumps(report: Report) -> str:
    return "".join(pieces(report))


def dumps_within(report: Report, limit: int) -> str:
    """Where very many cases fail, the details give way and every status stays."""
    text = dumps(report)
    for longest in (200, 40, 0):
        if len(text) <= limit:
            break
        cases = (
            replace(case, message=case.message[:longest], mismatch=case.mismatch if longest else None)
            for case in report.cases
        )
        text = dumps(replace(report, cases=tuple(cases)))
    return text


def pieces(report: Report) -> Iterator[str]:
    """The JSON text as an opening, each case, and a closing. A comma begins every case but the first."""
    yield f'{{"format":{FORMAT},"cases":['
    for number, case in enumerate(report.cases):
        yield f"{',' * bool(number)}{_encode(_plain(case))}"
    yield "]," + _encode(_plain(replace(report, cases=()))).removeprefix("{")


def loads(text: str | bytes) -> Report:
    return load(text if isinstance(text, str) else io.BytesIO(text), len(text))


def load(source: str | Readable, size: int) -> Report:
    """It stops at the first mistake, and holds only a window of a large report's text."""
    if size > MAX_BYTES:
        raise BadInput(f"The report is larger than {MAX_BYTES >> 20} MiB.")
    try:
        report = _read_report(text_of(source), at_once=size <= AT_ONCE)
    except Invalid as error:
        raise BadInput(f"In the report, {error.where.lstrip('.')} {error}.") from None
    except RecursionError:
        raise BadInput("The report is nested too deeply.") from None
    except TooManyValues as error:
        raise BadInput(f"The report is too large: {error}.") from None
    except ValueError as error:
        raise BadInput(f"The report is not JSON: {error}") from error
    for id, count in Counter(case.id for case in report.cases).items():
        if not CASE_ID.fullmatch(id):
            raise BadInput(f"The report's case id {id!r:.80} is not 1 to 200 visible ASCII characters.")
        if count > 1:
            raise BadInput(f"The report holds {id} more than once.")
    if not all(0 <= each < math.inf for each in (report.seconds, *(case.seconds for case in report.cases))):
        raise BadInput("The report's seconds must be finite and not negative.")
    if report.import_error and report.cases:
        raise BadInput("The report has both cases and an import error.")
    return report


def _read_report(text: Iterable[str], *, at_once: bool) -> Report:
    stream = JsonStream(["".join(text)] if at_once else text, _members)
    pairs: list[tuple[str, Any]] = []
    cases: tuple[CaseResult, ...] = ()
    if stream.peek() != "{":
        stream.value()
    else:
        for name in stream.names():
            if name == "cases" and stream.peek() == "[":
                cases = _read_cases(stream.value() if at_once else stream.items())
                value: object = []
            else:
                value = stream.value()
            if name == "format" and value != FORMAT:
                raise BadInput(f"The report has format {value!r:.40}, and this version reads {FORMAT}.")
            pairs.append((name, value))
    stream.end()
    document = _members(pairs)
    if document.get("cases") is None and not document.get("import_error"):
        raise BadInput('The report must be a JSON object with "cases".')
    report: Report = _reader(Report)(document)
    return replace(report, cases=cases)


def _read_cases(items: Iterable[Any]) -> tuple[CaseResult, ...]:
    read, cases = _reader(CaseResult), []
    for index, each in enumerate(items):
        if index == MAX_CASES:
            raise BadInput(f"The report has more than {MAX_CASES} cases.")
        try:
            cases.append(read(each))
        except Invalid as error:
            error.where = f"cases[{index}]{error.where}"
            raise
    return tuple(cases)


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise BadInput(f"The report gives {name!r:.40} twice in one object.")
    return members


def _plain(value: Any) -> Any:
    """Defaults are left out, and the numbers that JSON lacks become strings."""
    if isinstance(value, (str, int, NoneType)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, (tuple, list)):
        return [_plain(each) for each in value]
    kind: Any = type(value)
    return {
        name: _plain(held) for name, default in _defaults(kind) if (held := getattr(value, name)) != default
    }


@cache
def _defaults(kind: Any) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in fields(kind)]


@cache
def _reader(kind: Any) -> Reader:
    """A function that checks and converts a JSON value to `kind`, built from the dataclasses' annotations."""
    if isinstance(kind, UnionType):
        return _reader(get_args(kind)[0])
    if get_origin(kind) is tuple:
        return _list_reader(_reader(get_args(kind)[0]))
    if is_dataclass(kind):
        return _object_reader(kind)
    if issubclass(kind, StrEnum):
        return _choice_reader(kind)
    return {str: _text, bool: _truth, int: _integer, float: _number}[kind]


def _object_reader(kind: Any) -> Reader:
    hints = get_type_hints(kind)
    members = [
        (
            field.name,
            _reader(hints[field.name]),
            field.default is MISSING and field.default_factory is MISSING,
        )
        for field in fields(kind)
    ]

    def read(value: Any) -> Any:
        if not isinstance(value, dict):
            raise Invalid("must be an object")
        found = {}
        for name, reader, required in members:
            try:
                if value.get(name) is not None:
                    found[name] = reader(value[name])
                elif required:
                    raise Invalid("is missing")
            except Invalid as error:
                error.where = f".{name}{error.where}"
                raise
        return kind(**found)

    return read


def _list_reader(reader: Reader) -> Reader:
    def read(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list):
            raise Invalid("must be a list")
        for index, each in enumerate(value):
            try:
                value[index] = reader(each)  # in place, so that a large report is never in memory twice
            except Invalid as error:
                error.where = f"[{index}]{error.where}"
                raise
        return tuple(value)

    return read


def _choice_reader(kind: type[StrEnum]) -> Reader:
    choices = {each.value: each for each in kind}

    def read(value: Any) -> StrEnum:
        if not isinstance(value, str) or value not in choices:
            raise Invalid(f"is {value!r:.40}, not one of {', '.join(choices)}")
        return choices[value]

    return read


def _text(value: Any) -> str:
    if not isinstance(value, str) or len(value) > MAX_TEXT:
        raise Invalid(f"must be a string of at most {MAX_TEXT} characters")
    if value.isascii() and "\0" not in value:
        return value
    # JSON can spell a NUL and half a surrogate pair, and a database can store neither.
    return value.encode(errors="replace").decode().replace("\0", "?")


def _truth(value: Any) -> bool:
    if type(value) is not bool:
        raise Invalid("must be true or false")
    return value


def _integer(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**63:
        raise Invalid("must be a whole number from 0 to 2**63 - 1")
    return value


def _number(value: Any) -> float:
    if type(value) is float or (type(value) is int and abs(value) < 2**1023) or value in NOT_FINITE:
        return float(value)
    raise Invalid("must be a number")
