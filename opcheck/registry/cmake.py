"""Enough of CMake to tell which source files a build is handed. Nothing is executed."""

import fnmatch
import posixpath
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cmake_parser import ast
from cmake_parser.error import CMakeParseError
from cmake_parser.parser import parse_tree

from opcheck.registry.cmake_conditions import CMakeError, holds, pattern

MOST_WORK = 5_000_000
"""Characters that one run may handle."""

Script = Sequence[Any] | str
"""A file's commands, or why it has none."""

_VARIABLE = re.compile(r"\$\{([^${}]*)\}")
_STEP = 100


class Call(NamedTuple):
    """A command that the interpreter does not carry out, or REMOVE_ITEM, which it also does."""

    name: str
    arguments: list[str]
    folder: str


def read_script(text: str) -> Script:
    try:
        return list(parse_tree(text, skip_comments=True))
    except (CMakeParseError, RecursionError) as error:
        return str(error)[:200]


class Interpreter:
    """`scripts` holds each CMakeLists.txt by its folder, and `files` the names in each folder."""

    def __init__(self, scripts: Mapping[str, Script], files: Mapping[str, Sequence[str]]) -> None:
        self._scripts, self._files = scripts, files
        self._paths = {f"{folder}/{name}" for folder, names in files.items() for name in names}
        self._functions: dict[str, Any] = {}
        self._work = 0

    def run(self, folder: str, variables: Mapping[str, str]) -> Iterator[Call]:
        script = self._scripts.get(folder, ())
        if isinstance(script, str):
            raise CMakeError(f"{folder}: {script}")
        here = dict.fromkeys(("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"), f"/{folder}")
        yield from self._block(script, {**variables, **here}, folder)

    def _block(self, nodes: Sequence[Any], scope: dict[str, str], folder: str) -> Generator[Call, None, bool]:
        """Gives True after `return()`."""
        for node in nodes:
            self._spend(_STEP)
            words = self._expand(getattr(node, "args", ()), scope)
            match node, words:
                case ast.If(), _:
                    branch = node.if_true if holds(words, scope, self._paths) else node.if_false
                    if (yield from self._block(branch or (), scope, folder)):
                        return True
                case ast.ForEach(), [name, *items]:
                    if items[:2] == ["IN", "LISTS"]:
                        items = [item for each in items[2:] for item in _items(scope.get(each, ""))]
                    for scope[name] in items:
                        self._spend(_STEP)
                        yield from self._block(node.body, scope, folder)
                case ast.Function() | ast.Macro(), [name, *_]:
                    self._functions[name.lower()] = node
                case ast.Set(), [name, *values]:
                    scope[name] = ";".join(values[: values.index("CACHE")] if "CACHE" in values else values)
                case ast.Unset(), [name, *_]:
                    scope.pop(name, None)
                case ast.Return(), _:
                    return True
                case ast.Command(), _:
                    yield from self._command(node.identifier.lower(), words, scope, folder)
        return False

    def _command(self, name: str, words: list[str], scope: dict[str, str], folder: str) -> Iterator[Call]:
        match name, words:
            case "add_subdirectory", [child, *_]:
                yield from self.run(resolve(folder, child), scope)
            case "file", ["GLOB" | "GLOB_RECURSE" as how, target, *rest]:
                scope[target] = ";".join(self._glob(rest, folder, recurse=how == "GLOB_RECURSE"))
            case "list", [how, target, *rest]:
                self._spend(len(scope.get(target, "")))
                scope[target] = ";".join(_edited(_items(scope.get(target, "")), how, rest))
                if how == "REMOVE_ITEM":
                    yield Call(how, rest, folder)
            case "string", ["REPLACE", old, new, target, *rest] if old:
                text = "".join(rest)
                self._spend(text.count(old) * len(new))
                scope[target] = text.replace(old, new)
            case "cmake_parse_arguments", [prefix, flags, single, several, *rest]:
                for key, values in by_keyword(rest, _items(f"{flags};{single};{several}")).items():
                    scope[f"{prefix}_{key}"] = ";".join(values)
            case _ if function := self._functions.get(name):
                parameters = [token.value for token in function.args[1:]]
                inner = scope if isinstance(function, ast.Macro) else dict(scope)
                inner.update(zip(parameters, words, strict=False), ARGN=";".join(words[len(parameters) :]))
                yield from self._block(function.body, inner, folder)
            case _:
                yield Call(name, words, folder)

    def _expand(self, tokens: Sequence[Any], scope: Mapping[str, str]) -> list[str]:
        def value(found: re.Match[str]) -> str:
            self._spend(len(text := scope.get(found[1], "")))
            return text

        words: list[str] = []
        for token in tokens:
            self._spend(len(token.value))
            text = token.value.replace("\\\\", "\\")
            if "${" in text:
                text = _VARIABLE.sub(value, _VARIABLE.sub(value, text))  # twice, for ${a_${b}}
            words += [text] if token.kind == "QUOTED" else _items(text)
        return words

    def _glob(self, words: list[str], folder: str, *, recurse: bool) -> Iterator[str]:
        start = ""
        if words[:1] == ["RELATIVE"] and words[1:]:
            start, words = f"/{resolve(folder, words[1])}/", words[2:]
        for word in words:
            self._spend(len(self._paths))
            parent, names = posixpath.split(resolve(folder, word))
            for each in self._files:
                alike = each.count("/") == parent.count("/") and fnmatch.fnmatchcase(each, parent)
                if alike or (recurse and each.startswith(f"{parent}/")):
                    found = fnmatch.filter(self._files[each], names)
                    yield from (f"/{each}/{name}".removeprefix(start) for name in found)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            raise CMakeError("it takes too long to evaluate")


def resolve(folder: str, path: str) -> str:
    """From the repository's root, which CMake is told is `/`."""
    return posixpath.normpath(path if path.startswith("/") else f"{folder}/{path}").lstrip("/")


def by_keyword(words: Sequence[str], keywords: Sequence[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {keyword: [] for keyword in keywords}
    current: list[str] = []
    for word in words:
        if word in groups:
            current = groups[word]
        else:
            current.append(word)
    return groups


def _items(text: str) -> list[str]:
    return list(filter(None, text.split(";")))


def _edited(items: list[str], how: str, words: list[str]) -> list[str]:
    match how, words:
        case "APPEND" | "PREPEND", _:
            return items + words
        case "REMOVE_ITEM", _:
            removed = set(words)
            return [item for item in items if item not in removed]
        case "FILTER", [mode, "REGEX", typed]:
            matching = pattern(typed)
            return [item for item in items if bool(matching.search(item[:200])) == (mode == "INCLUDE")]
    return items
