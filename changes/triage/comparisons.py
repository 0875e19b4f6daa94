"""The statements of a test that state a tolerance, or leave one to its default."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, repeat

from changes.triage.calls import arguments, expression_end
from changes.triage.conventions import Comparer, Conventions
from changes.triage.outline import Statement
from changes.triage.presets import ANY
from changes.triage.source import Source, squeezed
from changes.triage.tolerances import NUMBER, Tolerance

_EXACT = Comparer({"rtol": "0", "atol": "0"})
_TORCH = Comparer({"rtol": "1.3e-6", "atol": "1e-5"})
_COMPARERS = {
    name: comparer
    for names, comparer in {
        "assert_allclose": Comparer({"rtol": "1e-7", "atol": "0"}, 2),
        "allclose isclose": Comparer({"rtol": "1e-5", "atol": "1e-8"}, 2),
        "assert_array_equal assert_equal array_equal": _EXACT,
        "assert_close assertEqual": _TORCH,
        "assertAlmostEqual": Comparer({"places": "7", "msg": "", "delta": "5e-8"}, 2),
        "assert_almost_equal": Comparer({"decimal": "7"}, 2),
        "assert_array_almost_equal": Comparer({"decimal": "6"}, 2),
        "approx": Comparer({"rel": "1e-6", "abs": "1e-12"}, 1),
        "gradcheck": Comparer({"atol": "1e-5", "rtol": "1e-3"}),
        "EXPECT_NEAR ASSERT_NEAR": Comparer({"abs_error": ""}, 2),
        "assertLess assertLessEqual EXPECT_LT EXPECT_LE ASSERT_LT ASSERT_LE": Comparer({"bound": ""}, 1),
    }.items()
    for name in names.split()
}
_KEYWORD = re.compile(r"\s*(\w+)\s*=(?!=)")
_ASSIGNED = re.compile(r"""\b(\w++)(?:["']?\]?\s*+(?::\s*float\s*)?[=:](?!=)|(?<=precisionOverride)\()\s*+""")
_NAMED = re.compile(
    r"tol(erance)?s?(_|$)|max_relative_error|(abs|rel|max)_(err(or)?|diff)$|Override", re.IGNORECASE
)
_ERROR = re.compile(r"abs\b|diff|err")
_BOUND = re.compile(rf"<=?\s*({NUMBER.pattern})")
_ASSERTS = re.compile(r"assert|self\.assert|EXPECT|ASSERT|CHECK")


@dataclass(frozen=True, eq=False)
class Comparison:
    statement: Statement
    scope: str
    tolerances: dict[str, Tolerance]
    rest: tuple[str, ...]
    """Its words, apart from the tolerances."""
    operands: str

    @property
    def setting(self) -> frozenset[tuple[str, object]]:
        return frozenset(
            (name, each.values or squeezed(each.written)) for name, each in self.tolerances.items()
        )

    @property
    def is_exact(self) -> bool:
        return all(each.is_default and each.written == "0" for each in self.tolerances.values())


def comparisons_in(source: Source, conventions: Conventions = ANY) -> list[Comparison]:
    comparers = {**_COMPARERS, **conventions.comparers}
    calling = re.compile(rf"\b({'|'.join(comparers)})\(")
    called = {
        statement: _called(source, statement, comparers, calling) for statement in source.outline.statements
    }
    # Whatever its name, a variable that is passed as a tolerance is one.
    passed = {each.written.rpartition(".")[2] for _, given in called.values() for each in given.values()}
    found = []
    for statement, (operands, tolerances) in called.items():
        tolerances |= {
            each.name: each for each in _stated(source, statement, passed) if each.name not in tolerances
        }
        if tolerances:
            rest = source.said(statement)
            for each in tolerances.values():
                rest = rest if each.is_default else rest.replace(each.written, "")
            words = tuple(word for word in re.findall(r"\w+", rest) if word not in tolerances)
            found.append(
                Comparison(statement, statement.scope, tolerances, words, operands or "".join(words))
            )
    return found


def _called(
    source: Source, statement: Statement, comparers: Mapping[str, Comparer], calling: re.Pattern[str]
) -> tuple[str, dict[str, Tolerance]]:
    """What its innermost comparer compares, and how closely."""
    calls = list(calling.finditer(source.code, statement.start, statement.end))
    if not calls or statement.name:
        return "", {}
    call = calls[-1]
    defaults, position, raised = comparers[call[1]]
    for sign, floors in raised.items():
        if re.search(sign, statement.scope, re.IGNORECASE):
            defaults = {name: floors.get(name, value) for name, value in defaults.items()}
    tolerances = {
        name: Tolerance(name, value, call.start(), True) for name, value in defaults.items() if value
    }
    names = chain([""] * position, defaults, repeat("")) if position else repeat("")
    operands = []
    for (start, end), name in zip(arguments(source, call.end() - 1), names, strict=False):
        if keyword := _KEYWORD.match(source.code, start, end):
            name, start = keyword[1], keyword.end()
        if name in defaults and name != "msg" and source.bare[start:end].strip():
            tolerances[name] = _written(source, name, start, end)
        elif not keyword:
            operands.append(squeezed(source.bare[start:end]))
    if "bound" in defaults and not _ERROR.search("".join(operands[:1])):
        return "", {}
    return ",".join(operands[:2]), tolerances


def _stated(source: Source, statement: Statement, passed: set[str]) -> Iterator[Tolerance]:
    start, end = statement.start, statement.start + len(source.said(statement))
    earlier: list[str] = []
    for found in _ASSIGNED.finditer(source.bare, start, end):
        if (found[1] in passed or _NAMED.search(found[1])) and source.code[slice(*found.span())].strip():
            name = found[1] + "'" * earlier.count(found[1])
            earlier.append(found[1])
            yield _written(source, name, found.end(), expression_end(source, found.end(), end))
    asserts = _ASSERTS.match(source.code, start) and _ERROR.search(source.code, start, end)
    if asserts and (bound := _BOUND.search(source.code, start, end)):
        yield _written(source, "bound", *bound.span(1))


def _written(source: Source, name: str, start: int, end: int) -> Tolerance:
    text = source.bare[start:end]
    return Tolerance(name, text.strip()[:400], end - len(text.lstrip()))
