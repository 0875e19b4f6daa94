"""The tolerances that a test file states, or leaves to a default."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from changes.triage.calls import arguments
from changes.triage.outline import Statement
from changes.triage.source import Source, Span, squeezed

_NAME = (
    r"\w*(?:tol(?:erance)?s?|TOL(?:ERANCE)?S?|Tol(?:erance)?|max_relative_error|(?:abs|rel|max)_(?:err(?:or)?|diff))"
    r"(?:_\w+)?"
)
HINT = re.compile(
    r"tol|TOL|Tol|_err|_diff|[cC]lose|[aA]lmost|approx|NEAR|Less|abs|\de-\d|0\.0|places|decimal"
)
_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?=[fF]?\b)")
_ASSIGNED = re.compile(rf"""\b({_NAME})["']?\]?\s*+(?::\s*float\s*)?[=:](?!=)\s*+""")
_OVERRIDE = re.compile(r"\b(precisionOverride)\(")
_BOUND = re.compile(r"(?:abs|diff|err|norm)[^<\n]{0,200}<=?\s*([\d.]+(?:e-?\d+)?)f?\b")
_CLOSE = {"rtol": 1e-5, "atol": 1e-8}
_EXACT = {"rtol": 0.0, "atol": 0.0}
# By function: how many arguments come first, then the tolerances in their order, with their defaults.
_COMPARISONS: dict[str, tuple[int, dict[str, float | None]]] = {
    "assert_allclose": (2, {"rtol": 1e-7, "atol": 0.0}),
    "allclose": (2, _CLOSE),
    "isclose": (2, _CLOSE),
    "assert_close": (2, {"rtol": 1.3e-6, "atol": 1e-5}),
    "assert_array_equal": (9, _EXACT),
    "assert_equal": (9, _EXACT),
    "array_equal": (9, _EXACT),
    "assertEqual": (9, {"rtol": 1.3e-6, "atol": 1e-5}),
    "assertAlmostEqual": (2, {"places": 7, "msg": None, "delta": 5e-8}),
    "assert_almost_equal": (2, {"decimal": 7}),
    "assert_array_almost_equal": (2, {"decimal": 6}),
    "approx": (1, {"rel": 1e-6, "abs": 1e-12}),
    "check_output": (0, {"atol": 1e-5, "rtol": 1e-5}),
    "check_output_with_place": (1, {"atol": 1e-5, "rtol": 1e-5}),
    "check_grad": (9, {"max_relative_error": 0.005}),
    "check_grad_with_place": (9, {"max_relative_error": 0.005}),
    "helper_test_op": (9, {"atol": 1e-6, "rtol": 1e-3, "grad_atol": 1e-4, "grad_rtol": 1e-3}),
    "gradcheck": (9, {"atol": 1e-5, "rtol": 1e-3}),
    "EXPECT_NEAR": (2, {"abs_error": None}),
    "ASSERT_NEAR": (2, {"abs_error": None}),
}
_COMPARISON = re.compile(rf"\b({'|'.join(_COMPARISONS)}|assertLess(?:Equal)?|(?:EXPECT|ASSERT)_L[TE])\(")
_DIGITS = ("places", "decimal")


@dataclass(frozen=True)
class Tolerance:
    """An expression has a value for each of its numbers, such as one for each dtype."""

    name: str
    values: tuple[float, ...]
    written: str
    """Empty for a default."""
    offset: int

    @property
    def shape(self) -> str:
        return _NUMBER.sub("0", squeezed(self.written))

    def exceeds(self, other: "Tolerance") -> bool:
        mine, theirs = (
            [-value if each.name in _DIGITS else value for value in each.values] for each in (self, other)
        )
        if not (mine and theirs):
            scaled = re.fullmatch(r"(?:([\d.]+)\*)?(.+?)(?:\*([\d.]+))?", squeezed(self.written))
            return bool(
                scaled and scaled[2] == squeezed(other.written) and _factor(scaled[1] or scaled[3]) > 1
            )
        if self.shape == other.shape:
            return any(new > old * (1 + 1e-9 * (old > 0)) for new, old in zip(mine, theirs, strict=False))
        return max(mine) > max(theirs) + 1e-9 * abs(max(theirs))


@dataclass(frozen=True, eq=False)
class Check:
    """A statement with tolerances. `rest` is what it says apart from them."""

    source: Source
    statement: Statement
    tolerances: dict[str, Tolerance]
    rest: str
    operands: str

    @property
    def setting(self) -> tuple[tuple[str, tuple[float, ...] | str], ...]:
        return tuple((name, each.values or each.written) for name, each in sorted(self.tolerances.items()))


def checks_in(source: Source) -> Iterator[Check]:
    for statement in source.outline.statements:
        if HINT.search(said := source.said(statement)) or _COMPARISON.search(said):
            end = statement.start + len(said)
            tolerances: dict[str, Tolerance] = {}
            operands = _compared(source, statement.start, end, tolerances)
            for name, span in _stated(source, statement.start, end):
                if name not in tolerances or not tolerances[name].written:
                    tolerances[name] = _tolerance(source, name, span)
            if tolerances:
                rest = said
                for each in tolerances.values():
                    rest = rest.replace(each.written, "") if each.written else rest
                words = [word for word in re.findall(r"\w+", rest) if word not in tolerances]
                yield Check(source, statement, tolerances, " ".join(words), operands or " ".join(words))


def _compared(source: Source, start: int, end: int, tolerances: dict[str, Tolerance]) -> str:
    """Adds the tolerances of the innermost comparison, and gives what it compares."""
    calls = list(_COMPARISON.finditer(source.code, start, end))
    if not calls:
        return ""
    call = calls[-1]
    given = [span for span in arguments(source, call.end() - 1) if source.bare[slice(*span)].strip()]
    if call[1] not in _COMPARISONS:
        bounds_an_error = len(given) > 1 and re.search(r"abs|diff|err", source.code[slice(*given[0])])
        leading, defaults = (1, dict[str, float | None](bound=None)) if bounds_an_error else (9, {})
    else:
        leading, defaults = _COMPARISONS[call[1]]
    tolerances |= {
        name: Tolerance(name, (value,), "", call.start())
        for name, value in defaults.items()
        if value is not None
    }
    operands = []
    for index, span in enumerate(given):
        keyword = re.compile(r"\s*(\w+)\s*=(?!=)").match(source.code, *span)
        name = keyword[1] if keyword else [*[""] * leading, *defaults, *[""] * len(given)][index]
        if name in defaults and name != "msg":
            tolerances[name] = _tolerance(
                source, name, Span(keyword.end() if keyword else span.start, span.end)
            )
        elif not keyword:
            operands.append(squeezed(source.bare[slice(*span)]))
    return ",".join(operands[:2]) if leading else call[1]


def _stated(source: Source, start: int, end: int) -> Iterator[tuple[str, Span]]:
    seen: dict[str, int] = {}
    for found in (*_ASSIGNED.finditer(source.bare, start, end), *_OVERRIDE.finditer(source.code, start, end)):
        if source.code[found.end() - 1] != " " or source.code[found.start() : found.end()].strip():
            seen[found[1]] = count = seen.get(found[1], 0) + 1
            yield (
                found[1] if count == 1 else f"{found[1]}#{count}",
                Span(found.end(), _value_end(source, found.end(), end)),
            )
    if re.match(r"assert|self\.assert|EXPECT|ASSERT|CHECK", source.code[start : start + 12]):
        yield from (("bound", Span(*found.span(1))) for found in _BOUND.finditer(source.code, start, end))


def _value_end(source: Source, start: int, end: int) -> int:
    depth = 0
    for mark in re.compile(r"[()\[\]{},;]").finditer(source.code, start, end):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (depth == 0 and mark[0] in ",;"):
            return mark.start()
    return end


def _tolerance(source: Source, name: str, span: Span) -> Tolerance:
    written, code = source.bare[slice(*span)], source.code[slice(*span)]
    offset = span.start + len(written) - len(written.lstrip())
    code = (
        re.sub(r"\bif\b.*?\belse\b|[^?]*\?|(?<=\w)\[[^\]]*\]", " , ", code[:1000], count=0, flags=re.DOTALL)
        if re.search(r"\bif\b|\?|\w\[", code)
        else code
    )
    code = re.sub(r"\b10(?:\.0)?\s*\*\*\s*\(?(-\d+)\)?", r"1e\1", code)
    numbers = tuple(float(each) for each in _NUMBER.findall(code))
    if re.search(r"[*/+]|\s-\s", code.replace("e+", "e")):
        factors = code.split("*")
        plain = all(_NUMBER.fullmatch(each.strip()) for each in factors)
        numbers = (math.prod(numbers),) if plain else ()
    return Tolerance(name.partition("#")[0], numbers, written.strip(), offset)


def _factor(number: str | None) -> float:
    return float(number) if number and _NUMBER.fullmatch(number) else 1
