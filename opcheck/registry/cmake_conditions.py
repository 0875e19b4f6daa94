"""The condition of a CMake `if()`. cmake-parser's own evaluator knows neither decimals nor MATCHES."""

import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence

_FALSE = {"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"}
_TRUE = re.compile(r"ON|YES|TRUE|Y|0*[1-9][\d.]*", re.IGNORECASE)
_ORDERS = {
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "EQUAL": operator.eq,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}


class CMakeError(Exception):
    pass


def pattern(typed: str) -> re.Pattern[str]:
    """A stranger wrote it, so one that could backtrack for long is refused."""
    if re.search(r"\)[*+?{]", typed) or sum(map(typed.count, "*+?{|")) > 4:
        raise CMakeError(f"the regular expression {typed[:80]!r} is too involved")
    try:
        return re.compile(typed)
    except re.error:
        raise CMakeError(f"{typed[:80]!r} is not a regular expression") from None


def holds(words: Sequence[str], variables: Mapping[str, str], files: Collection[str]) -> bool:
    groups: list[list[str]] = [[]]
    for word in words:
        if word == "(":
            groups.append([])
        elif word == ")" and len(groups) > 1:
            inner = _flat(groups.pop(), variables, files)
            groups[-1].append("ON" if inner else "OFF")
        else:
            groups[-1].append(word)
    return _flat(groups[0], variables, files)


def _flat(words: list[str], variables: Mapping[str, str], files: Collection[str]) -> bool:
    """AND and OR have the same precedence in CMake, and apply from the left."""
    result, start = True, 0
    join: Callable[[bool, bool], bool] = operator.and_
    for index, word in enumerate([*words, "AND"]):
        if word in ("AND", "OR"):
            result = join(result, _test(words[start:index], variables, files))
            join = operator.and_ if word == "AND" else operator.or_
            start = index + 1
    return result


def _test(words: list[str], variables: Mapping[str, str], files: Collection[str]) -> bool:
    match words:
        case ["NOT", *rest]:
            return not _test(rest, variables, files)
        case [word]:
            return bool(_TRUE.fullmatch(word)) or variables.get(word, "").upper() not in _FALSE
        case ["DEFINED", name]:
            return name in variables
        case ["EXISTS", path]:
            return path.lstrip("/") in files
        case [item, "IN_LIST", name]:
            return variables.get(item, item) in variables.get(name, "").split(";")
        case [left, "MATCHES", right]:
            return bool(pattern(right).search(variables.get(left, left)[:200]))
        case [left, comparison, right]:
            return _compare(variables.get(left, left), comparison, variables.get(right, right))
    return False  # such as a comparison with a version that this build does not set


def _compare(left: str, comparison: str, right: str) -> bool:
    order = _ORDERS.get(comparison.removeprefix("STR").removeprefix("VERSION_"))
    if order is None:
        return False
    if comparison.startswith("STR"):
        return bool(order(left, right))
    if comparison.startswith("VERSION_"):
        return bool(order(_version(left), _version(right)))
    try:
        return bool(order(float(left), float(right)))
    except ValueError:
        return False


def _version(text: str) -> list[int]:
    return [*map(int, re.findall(r"\d{1,9}", text)), 0, 0, 0, 0][:4]
