"""The op that a function, a class or a file is named after."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from opcheck.registry.python import words

DIRECTIONS = frozenset({"forward", "fwd", "backward", "bwd", "grad", "vjp", "jvp", "function"})
_ROLES = DIRECTIONS | {"op", "ops", "kernel", "kernels", "functor", "decomp", "meta", "spmd"}
_DEVICES = frozenset({"cpu", "cuda", "gpu", "hip", "rocm", "xpu", "npu", "metal", "triton", "cudnn", "dnn"})
_BEFORE = _DEVICES | {"launch"}
_AFTER = _ROLES | _DEVICES | {
    "impl", "fn", "func", "raw", "base", "launcher", "driver", "inplace", "double", "triple", "node", "ad",
    "infer", "symbolic", "shape", "reverse",
}  # fmt: skip
_VERSION = re.compile(r"(sm|gfx|v)\d+\w?")
_words = lru_cache(maxsize=1 << 15)(words)


class Subject(NamedTuple):
    """What a name may be about: `group norm` in `_group_norm_forward_kernel`."""

    words: tuple[str, ...]
    roles: frozenset[str]
    """Those of its other words that say which part of an op it is."""


class Match(NamedTuple):
    op: str
    common: bool
    roles: frozenset[str]


@lru_cache(maxsize=1 << 15)
def subjects(name: str, library: frozenset[str] = frozenset()) -> tuple[Subject, ...]:
    """Longest first. Any other word makes it another op: `fused_add_rms_norm` is not `rms_norm`.

    `library` holds the words of the library's own name, with which its names may begin.
    """
    parts = _words(name)
    first, last = 0, len(parts)
    while first < len(parts) and (parts[first] in _BEFORE or parts[first] in library):
        first += 1
    while last and (parts[last - 1] in _AFTER or _VERSION.fullmatch(parts[last - 1])):
        last -= 1
    found = [
        Subject(tuple(parts[start:end]), _ROLES.intersection(parts[end:]))
        for start in range(first + 1)
        for end in range(max(last, start + 1), len(parts) + 1)
    ]
    return tuple(sorted(found, key=lambda each: -len(each.words)))


def match(name: str, ops: Mapping[str, str], library: frozenset[str] = frozenset()) -> Match | None:
    """`ops` are by their squashed names."""
    for subject in subjects(name, library):
        if op := ops.get("".join(subject.words)):
            return Match(op, is_common(op, subject.words), subject.roles)
    # After its role, anything may follow: `rms_norm_backward_no_tiling`. But `add_op_to_block` adds an op.
    parts = _words(name)
    if not _ROLES.isdisjoint(parts[1:]):
        op, length = leading(parts, ops)
        if (
            op
            and not is_common(op, parts[:length])
            and (roles := _ROLES.intersection(parts[length : length + 1]))
        ):
            return Match(op, False, roles)
    return None


def is_common(op: str, spelled: Sequence[str]) -> bool:
    """One plain word, such as `max` or `view`, means much else. It names an op only with other evidence."""
    return len(spelled) == 1 and spelled[0].isalpha() and "_" not in op


def leading(parts: Sequence[str], ops: Mapping[str, str]) -> tuple[str, int]:
    """The op that some words begin with, and how many of them name it. The longest name wins."""
    found, squashed = ("", 0), ""
    for count, word in enumerate(parts, 1):
        squashed += word
        found = (ops[squashed], count) if squashed in ops else found
    return found
