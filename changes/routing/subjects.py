"""The ops and dtypes that a change is about."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from changes.routing.edits import Edit
from changes.split.paths import Role, role
from opcheck.naming import is_test, words_in

MOST_OPS = 5
MOST_DTYPES = 4
"""A change that concerns more is about none in particular."""
_LONGEST_OP = 8
_SIGNATURE = re.compile(r"[\w:<>*& ]{0,200}?\b(\w+)\(")
_DTYPE = re.compile(
    r"(?<![a-z\d])(b?float16|bf16|fp(?:8|16|32|64)|float(?:8|32|64)|u?int(?:4|8|16|32|64)|complex(?:64|128))(?![a-z\d])"
)
_SHORT = re.compile(r"^(b?)fp?(?=\d)")


def ops_of(touched: Collection[str], edits: Iterable[Edit], known: Collection[str], title: str) -> list[str]:
    """Those that a scan found `touched`. Failing that, the `known` ops that edited kernels are named for."""
    ops = sorted(touched) or _named_in_kernels(edits, known)
    if len(ops) > MOST_OPS:
        titled = set(_mentions(words_in(title), _squashed(ops)))
        ops = [op for op in ops if op in titled]
    return ops[:MOST_OPS]


def dtypes_of(moved: Collection[str], title: str) -> list[str]:
    """Those that kernels gained or lost, and those in the title."""
    titled = {_SHORT.sub(r"\1float", name) for name in _DTYPE.findall(title.lower())}
    return sorted(titled.union(moved if len(set(moved)) <= MOST_DTYPES else ()))[:MOST_DTYPES]


def _named_in_kernels(edits: Iterable[Edit], known: Collection[str]) -> list[str]:
    """A one-word op such as `add` or `shape` is in too many names to be told by them."""
    vocabulary = _squashed(op for op in known if "_" in op)
    found: Counter[str] = Counter()
    for edit in edits:
        if role(edit.path) in (Role.HEADER, Role.SOURCE) and not is_test(edit.path):
            place = words_in(edit.path)
            functions = (name[1] for line in edit.headings if (name := _SIGNATURE.match(line)))
            for words in (place, *map(words_in, functions)):
                for op in _mentions(words, vocabulary):
                    # `LayerNorm` in a folder of fused kernels is `fused_layer_norm`.
                    found[next((f"{word}_{op}" for word in place if f"{word}_{op}" in known), op)] += 1
    return sorted(found)


def _squashed(ops: Iterable[str]) -> dict[str, str]:
    return {op.replace("_", ""): op for op in ops}


def _mentions(words: Sequence[str], vocabulary: Mapping[str, str]) -> Iterator[str]:
    """The longest that starts at each word, and none inside it."""
    start = 0
    while start < len(words):
        ends = range(min(len(words), start + _LONGEST_OP), start, -1)
        if end := next((end for end in ends if "".join(words[start:end]) in vocabulary), None):
            yield vocabulary["".join(words[start:end])]
        start = end or start + 1
