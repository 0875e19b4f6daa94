"""A Python function's parameters, and those that its docstring describes."""

import ast
import re
import warnings
from dataclasses import dataclass

from changes.triage.outline import Statement
from changes.triage.source import Source

_HEADING = re.compile(r"\W{0,4}([A-Za-z][A-Za-z ]{2,24}|参数|返回|代码示例|示例)\W{0,6}")
_ARGUMENTS = re.compile(
    r"((key ?word|other|optional|required) )?(args?|arguments?|param(eter)?s?)|参数|kwargs"
)
_NOT_ARGUMENTS = re.compile(r"returns?|yields?|raises?|examples?|返回|代码示例|示例")
_SHARED_ENTRY = re.compile(r"^\{(\w+)\}|^%\((\w+)\)s")  # filled in from a table, as PyTorch does
_FIELD = re.compile(r"[:@](?:param|parameter|arg|argument|key|keyword)\s+([^:\n]*)")
_ENTRY = re.compile(
    r"[-*•\s]*+((?>(?:[`*\\]*+\w++[`*]*+\s*+(?:[,，/|]|and\b|or\b)\s*+)*)[`*\\]*+\w++)[`*]*+\s*+(.?)"
)


@dataclass(frozen=True)
class Signature:
    """Without `self`."""

    positional: tuple[str, ...]
    by_name: tuple[str, ...]
    required: frozenset[str]
    more_positional: bool
    more_by_name: bool

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.positional + self.by_name))


def parsed(code: str) -> ast.stmt | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code).body[0]
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return None


def signature_of(source: Source, function: Statement) -> Signature | None:
    header = source.text[function.start : function.end]
    node = parsed(f"{header} pass" if header.endswith(":") else header)
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    given = node.args
    positional = [each.arg for each in given.posonlyargs + given.args]
    required = set(positional[: len(positional) - len(given.defaults)])
    required |= {
        each.arg for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default
    }
    is_method = function.parent is not None and function.parent.kind == "class"
    bound = positional[:1] if is_method and "staticmethod" not in decorators_of(source, function) else []
    return Signature(
        tuple(positional[len(bound) :]),
        tuple(each.arg for each in given.args + given.kwonlyargs if each.arg not in bound),
        frozenset(required.difference(bound)),
        bool(given.vararg),
        bool(given.kwarg),
    )


def decorators_of(source: Source, definition: Statement) -> str:
    return "\n".join(map(source.said, definition.decorators))


def docstring_of(source: Source, definition: Statement) -> str:
    if not definition.children:
        return ""
    first = definition.children[0]
    is_string = re.match(r'[rRuU]?"', source.code[first.start : first.start + 2])
    return source.text[first.start : first.end].lstrip("rRuU").strip("\"'") if is_string else ""


def described(docstring: str) -> set[str] | None:
    """In Google's, NumPy's or Sphinx's style. None if it has no list of arguments.

    A name that only comes up in prose is not described, but one that heads an entry anywhere is.
    """
    names = {word for field in _FIELD.findall(docstring) for word in re.findall(r"\w+", field)}
    has_list, section, margin = bool(names), "", None
    for indented in docstring.split("\n"):
        line = indented.strip()
        title, _, rest = line.replace("：", ":").partition(":")
        heading = _HEADING.fullmatch(title)
        word = heading[1].strip().lower() if heading and not (title.islower() and rest) else ""
        if _ARGUMENTS.fullmatch(word):
            has_list, section, margin, line = True, "arguments", None, rest
        elif _NOT_ARGUMENTS.fullmatch(word):
            section = "other"
        if section != "other" and (entry := _ENTRY.match(line)):
            indent = len(indented) - len(indented.lstrip())
            margin = indent if margin is None else margin
            if (section and indent <= margin) or entry[2] in ("(", ":", "（", "："):
                names.update(re.findall(r"\w+", entry[1]))
        names.update("".join(each) for each in _SHARED_ENTRY.findall(line))
    return names if has_list else None


def offset_of(source: Source, function: Statement, parameter: str) -> int:
    found = re.compile(rf"[(,]\s*({re.escape(parameter)})\b").search(
        source.code, function.start, function.end
    )
    return found.start(1) if found else function.start
