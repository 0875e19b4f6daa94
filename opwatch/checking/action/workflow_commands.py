"""The lines of a step's output on which GitHub's runner acts."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_COMMANDS = {"failure": "error", "warning": "warning", "notice": "notice"}
_PROPERTIES = {"file": "path", "line": "start_line", "endLine": "end_line", "title": "title"}
_IN_MESSAGES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTIES = _IN_MESSAGES | {":": "%3A", ",": "%2C"}


def annotation(fields: Mapping[str, object]) -> str:
    """`fields` are those of a check run's annotation."""
    properties = ",".join(
        f"{name}={_escaped(fields[key], _IN_PROPERTIES)}"
        for name, key in _PROPERTIES.items()
        if key in fields
    )
    command = _COMMANDS[str(fields["annotation_level"])]
    return f"::{command} {properties}::{_escaped(fields['message'], _IN_MESSAGES)}"


@contextmanager
def only_text() -> Iterator[None]:
    """Whatever a build or a framework prints meanwhile is no command."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def _escaped(value: object, escapes: dict[str, str]) -> str:
    return str(value).translate(str.maketrans(escapes))
