"""The words in names, paths and titles."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")


def words_in(text: str) -> list[str]:
    """`HostApplyRMSNorm` and `host_apply_rms_norm` have the same."""
    return [word.lower() for word in _WORD.findall(text)]
