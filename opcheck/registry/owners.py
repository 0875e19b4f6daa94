"""The ops that a file and its definitions belong to, in a framework with no scanner."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from opcheck.registry import names
from opcheck.registry.definitions import Definition
from opcheck.registry.python import squash, words

_OPS_FOLDER = re.compile(r"(^|/)_?(ops|operators|kernels|csrc)/")
PLACES_OF_OPS = frozenset(
    {"op", "ops", "operators", "kernel", "kernels", "functional", "math", "native", "csrc", "cpu", "cuda"}
)
_ROOTS = ("src", "lib", "python")


class Place(NamedTuple):
    """What a path says of its file."""

    stem: str
    library: frozenset[str]
    of_ops: bool
    """Its name, or a folder's, says that ops are kept there."""


class Owners(NamedTuple):
    """The op that a whole file is named after, and those that its definitions are."""

    file: str | None
    definitions: Mapping[str, str]

    def of(self, name: str) -> str | None:
        return self.definitions.get(name, self.file)


@lru_cache(maxsize=1 << 14)
def place_of(path: str) -> Place:
    *folders, file = path.split("/")
    stem = file.partition(".")[0]
    library = frozenset(words(next((each for each in folders if each not in _ROOTS), "")))
    said = {word for name in (*folders, stem) for word in words(name)}
    # A library called `liger_kernel` does not keep ops in every file.
    of_ops = in_ops_folder(path) or not PLACES_OF_OPS.isdisjoint(said - library)
    return Place(stem, library, of_ops)


@lru_cache(maxsize=1 << 14)
def in_ops_folder(path: str) -> bool:
    return _OPS_FOLDER.search(path) is not None


@lru_cache(maxsize=1 << 12)
def own_op(path: str, definitions: tuple[Definition, ...]) -> str | None:
    """`ops/swiglu.py` holds an op if it has a `swiglu_forward` or the like. `ops/utils.py` holds none."""
    place = place_of(path)
    for subject in names.subjects(place.stem)[-1:]:
        for each in (each for each in definitions if each.kind != "constant"):
            # An autograd function may shorten the rest of the name, as `ParallelCEFunction` does.
            wanted = "".join(subject.words[:1] if each.kind == "class" and each.computes else subject.words)
            for named in names.subjects(each.own_name, place.library):
                if named.roles & names.DIRECTIONS and "".join(named.words).startswith(wanted):
                    return "_".join(subject.words)
    return None


def owners_in(path: str, definitions: Sequence[Definition], ops: Mapping[str, str]) -> Owners:
    place = place_of(path)
    candidates = [each for each in definitions if each.kind != "constant"]
    matches = [
        (each, found) for each in candidates if (found := names.match(each.own_name, ops, place.library))
    ]
    filed = names.match(place.stem, ops)
    mostly_ops = len({found.op for _, found in matches}) >= max(2, len(candidates) / 2)
    named = {
        each.name: found.op
        for each, found in matches
        if not found.common or each.computes or place.of_ops or mostly_ops
    }
    if filed:
        agrees = filed.op in named.values() or any(
            each.computes and squash(place.stem) in squash(each.name) for each in candidates
        )
        if not filed.common or filed.roles or place.of_ops or agrees:
            return Owners(filed.op, named)
    # Such as `ops/rms_norm_fastpath.py`. One that held an op of its own would be named after that.
    op, length = names.leading(words(place.stem), ops)
    return Owners(op if length > 1 and in_ops_folder(path) else None, named)
