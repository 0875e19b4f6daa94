"""Identifiers, the words in them, and how common they are in a repository."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from heapq import nsmallest

from changes.git import Git
from changes.split.scratch import blob_sizes
from changes.trees import listing
from opcheck.naming import split_identifier

_IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)
# The model was trained without the shorter ones, such as x, 2 and Op.
_LONG_ENOUGH = re.compile("[a-z]{2}|[A-Z]{2}")
_SAMPLED_FILES = 300
_LARGEST_SAMPLED = 48 << 10


def identifiers(source: bytes) -> list[str]:
    return _IDENTIFIER.findall(source.decode("latin-1"))


def words(names: Iterable[str]) -> frozenset[str]:
    return frozenset(word for name in names for word in _words(name))


def phrases(names: Iterable[str]) -> frozenset[str]:
    """Neighbouring words, which `LayerNormKernel`, `layer_norm` and `test_layer_norm_op` have in common."""
    return frozenset(phrase for name in names for phrase in _phrases(name))


@lru_cache(1 << 16)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in split_identifier(name) if _LONG_ENOUGH.search(word))


@lru_cache(1 << 16)
def _phrases(name: str) -> tuple[str, ...]:
    return tuple(map(" ".join, zip(_words(name), _words(name)[1:], strict=False)))


@dataclass(frozen=True)
class Vocabulary:
    """From 0 for an identifier, word or phrase that is in every file, to 1 for one that is in hardly any."""

    rarities: Mapping[str, float]

    @classmethod
    def sample(cls, scratch: Git, commit: str) -> "Vocabulary":
        """Files are picked by a hash of the path, so that neighbouring commits pick the same ones."""
        entries = (entry.split(maxsplit=3) for entry in listing(scratch, commit).split(b"\0")[:-1])
        files = ((zlib.crc32(path), sha.decode()) for _, kind, sha, path in entries if kind == b"blob")
        picked = [sha for _, sha in nsmallest(_SAMPLED_FILES, files)]
        sizes = blob_sizes(scratch, picked)
        sources = scratch.contents((sha for sha, size in sizes.items() if size <= _LARGEST_SAMPLED))
        counts: Counter[str] = Counter()
        for source in sources.values():
            names = set(identifiers(source))
            counts.update(names | words(names) | phrases(names))
        scale = math.log(_SAMPLED_FILES + 2)
        per_file = _SAMPLED_FILES / max(len(picked), 1)
        return cls({name: 1 - math.log(count * per_file + 1) / scale for name, count in counts.items()})

    def is_rare(self, name: str) -> bool:
        return self.rarities.get(name, 1.0) > 0.75  # in one file of a hundred at most
