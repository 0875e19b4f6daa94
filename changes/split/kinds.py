"""Edits that are quick to review, as one file shows them."""

import ast
import re
import warnings
from collections.abc import Sequence

from changes.split.edits import Edit
from changes.split.facts import Facts
from changes.split.paths import Role, role
from changes.split.stack import Kind

_GENERATED_PATH = re.compile(
    r"(\.pb\.(h|cc|go)|_pb2(_grpc)?\.pyi?|\.min\.(js|css)|\.lock|-lock\.(json|yaml)|(^|/)go\.sum)$"
)
_GENERATED_NOTICE = re.compile(
    rb"""\s*(\#|//|/?\*|<!--|--|\"\"\").*
    (@generated | do\ not\ edit | (this|file|code)\ (\w+\ )?(is|was)\ (auto\w*[- ]?)generated
    | ^\W*auto\w*[- ]?generated)""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTICE_WITHIN_LINES = 20
_C_TOKEN = re.compile(
    rb"""R"(?P<tag>\w*)\(.*?\)(?P=tag)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | (?P<line>(?://|\#)(?:\\\r?\n|[^\n])*) | \w+ | \+\+ | -- | && | \|\| | \S""",
    re.DOTALL | re.VERBOSE,
)
_WORD = re.compile(rb"\w+")


def kind_of(edit: Edit, facts: Facts) -> Kind:
    if edit.file.status == "D":
        return Kind.DELETION
    if edit.absent:
        return Kind.ABSENT
    if edit.file.status == "R" and len(set(edit.file.objects)) == len(set(edit.file.modes)) == 1:
        return Kind.RENAME
    if _GENERATED_PATH.search(edit.path) or _has_notice(edit):
        return Kind.GENERATED
    if edit.hunks and len(set(edit.file.modes)) == 1 and not facts.changed and _only_layout(edit):
        return Kind.FORMAT
    return Kind.CODE


def _has_notice(edit: Edit) -> bool:
    """Before the edit too: a comment added to a file does not make the rest of its edit quick."""
    return bool(edit.new) and all(
        any(_GENERATED_NOTICE.match(line[:200]) for line in side[:_NOTICE_WITHIN_LINES])
        for side in (edit.old, edit.new)
        if side
    )


def _only_layout(edit: Edit) -> bool:
    old, new = b"".join(edit.old), b"".join(edit.new)
    match role(edit.path):
        case Role.HEADER | Role.SOURCE:
            return _c_tokens(old) == _c_tokens(new)
        case Role.PYTHON:
            return _WORD.findall(old) == _WORD.findall(new) and _same_python(old, new)
        case _:  # where indentation may mean something
            return _trimmed(edit.old) == _trimmed(edit.new)


def _c_tokens(source: bytes) -> list[bytes]:
    """A directive or a comment is one token, since a line break ends it."""
    return [b" ".join(token[0].split()) if token["line"] else token[0] for token in _C_TOKEN.finditer(source)]


def _same_python(old: bytes, new: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(old)) == ast.dump(ast.parse(new))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _trimmed(lines: Sequence[bytes]) -> list[bytes]:
    return [line.rstrip() for line in lines if not line.isspace()]
