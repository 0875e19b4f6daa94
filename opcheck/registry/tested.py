"""What a framework's own test seems to exercise. It is read and never run, so all of this is inferred."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

ANY_DTYPE = "any"

_COMMENT = re.compile(r"#(?<![^ \t\n]#).*")
_DTYPE = re.compile(
    r"""[."'](b?float16|float(?:32|64|8_e\w+)|u?int(?:8|16|32|64)|complex(?:64|128)|bool|half|double)_?\b"""
    r"|_to_(uint16)\b"
)
# NumPy has no bfloat16, so tests carry it as uint16.
_SPELLINGS = {"uint16": "bfloat16", "half": "float16", "double": "float64"}
_BACKWARD = re.compile(r"check_grad|grad_check|\.backward\(|\.grad\b|\.gradients?\(|gradcheck")
_TOLERANCE = re.compile(r"(tol|max_relative_error) ?= ?(\d++\.?\d*+(?:e-?\d+)?)(?![\w.])")
_SKIP = re.compile(r"^[ \t]*@[\w.]*\b(skip(?:If|Unless|if)?|expectedFailure|xfail)\b(.*)", re.M | re.DOTALL)
_USUAL_TOLERANCE = {"float16": 1e-3, "bfloat16": 1e-2}
_USUAL_GRADIENT_TOLERANCE = 5e-3


@dataclass(frozen=True, slots=True)
class Test:
    """`skip` is the condition under which it does not run. One that never runs has no devices."""

    __test__ = False  # for pytest

    path: str
    line: int
    name: str
    devices: frozenset[str]
    dtypes: frozenset[str]
    backward: bool = False
    skip: str = ""
    loosened: str = ""
    calls: str = ""
    """The longest beginning of its name that its code calls, squashed."""


def covers(tests: Iterable[Test], device: str, dtype: str, backward: bool) -> bool:
    return any(
        device in test.devices
        and (dtype in test.dtypes or ANY_DTYPE in test.dtypes)
        and (test.backward or not backward)
        for test in tests
    )


def without_comments(code: str) -> str:
    return _COMMENT.sub("", code) if "#" in code else code


def dtypes_in(code: str) -> frozenset[str]:
    return frozenset(_SPELLINGS.get(name, name) for name in map("".join, set(_DTYPE.findall(code))))


def checks_gradients(code: str) -> bool:
    return _BACKWARD.search(code) is not None


def skip_of(code: str) -> str:
    """From the decorators that `code` begins with: "always", a condition, or nothing."""
    if "@" not in code:
        return ""
    decorators = re.split(r"(?m)^[ \t]*(?:class|def) ", code, maxsplit=1)[0]
    if not (found := _SKIP.search(decorators)):
        return ""
    if found[1] in ("skip", "expectedFailure", "xfail"):
        return "always"
    arguments = " ".join(found[2][:1000].split()).removeprefix("(")
    condition = re.split(r""", ?(?:reason ?= ?)?f?["']""", arguments)[0].strip()[:200]
    if condition == "True":
        return "always"
    return f"{'unless' if found[1] == 'skipUnless' else 'if'} {condition}"


def loosened(code: str, dtypes: Iterable[str]) -> str:
    """The widest tolerance in `code`, if it is wider than is usual for these dtypes."""
    usual = max((_USUAL_TOLERANCE.get(dtype, 1e-5) for dtype in dtypes), default=1e-5)
    wide = [
        float(number)
        for name, number in _TOLERANCE.findall(code)
        if float(number) > (usual if name == "tol" else max(usual, _USUAL_GRADIENT_TOLERANCE))
    ]
    return f"{max(wide):g}" if wide else ""
