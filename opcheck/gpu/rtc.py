"""The C interface that NVRTC and HIPRTC share, but for its prefix."""

import ctypes
import os
from collections.abc import Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple


class Translation(NamedTuple):
    """With a `status` other than 0 there is only the log. `symbols` are by expression."""

    status: int
    log: str
    image: bytes
    symbols: Mapping[str, str]


def translate(
    library: ctypes.CDLL,
    prefix: str,
    source: Path,
    expressions: Sequence[str],
    flags: Sequence[str],
    output: str,
) -> Translation:
    program = c_void_p()

    def call(name: str, *arguments: object) -> int:
        return int(library[prefix + name](*arguments))

    def fetch(what: str) -> bytes:
        call(f"Get{what}Size", program, byref(size := c_size_t()))
        call(f"Get{what}", program, buffer := ctypes.create_string_buffer(size.value))
        return buffer.raw

    def symbol(expression: str) -> str:
        call("GetLoweredName", program, expression.encode(), byref(name := c_char_p()))
        return (name.value or b"").decode()

    options = [os.fsencode(flag) for flag in (*flags, "-std=c++17", f"-I{source.parent}")]
    call("CreateProgram", byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
    try:
        for expression in expressions:
            call("AddNameExpression", program, expression.encode())
        status = call("CompileProgram", program, len(options), (c_char_p * len(options))(*options))
        log = fetch("ProgramLog").rstrip(b"\0").decode(errors="replace")
        if status:
            return Translation(status, log, b"", {})
        return Translation(status, log, fetch(output), {each: symbol(each) for each in expressions})
    finally:
        call("DestroyProgram", byref(program))
