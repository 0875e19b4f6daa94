"""What a name says: the words of an identifier, and whether a path is a test's.

The registry's scan and `changes` must agree on both, so this imports nothing of either.
"""

import re

TEST_PATH = re.compile(
    r"(^|/)((tests?|unittests?|testing)/|(test_[^/]*|conftest\.py)$)"
    r"|([_.](test|tester)\.[^/]*|_(tests|unittest)\.\w+|\.spec\.[^/]*|_spec\.rb)$"
)
_LETTERS = "[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_WORD = re.compile(rf"(?:{_LETTERS})\d*|\d+")
_WORD_OR_NUMBER = re.compile(rf"{_LETTERS}|\d+")


def split_identifier(text: str, *, digits_apart: bool = False) -> list[str]:
    """`RMSNormFP16` is RMS, Norm and FP16; with `digits_apart` the last is FP and 16."""
    return (_WORD_OR_NUMBER if digits_apart else _WORD).findall(text)


def words_in(text: str, *, digits_apart: bool = False) -> list[str]:
    """`HostApplyRMSNorm` and `host_apply_rms_norm` have the same."""
    return [word.lower() for word in split_identifier(text, digits_apart=digits_apart)]


def is_test(path: str) -> bool:
    return TEST_PATH.search(path) is not None
