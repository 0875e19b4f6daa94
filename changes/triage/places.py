"""What kind of code a path holds."""

import re

from opcheck.naming import is_test

_FOREIGN = re.compile(
    r"(^|/)(third[_-]?party|3rdparty|vendor(ed)?|_vendor|extern(al)?|autogen|generated)/|\.pb\.|_pb2\w*\.py"
)
_AUXILIARY = re.compile(
    r"^(tools?|scripts?|extra|ci|cmake|r|\.\w+)/"
    r"|(^|/)(scripts?|examples?|samples?|demos?|tutorials?|benchmarks?|docs?|(code_?)?generator|codegen_tools)/"
    r"|(^|[/_])(setup|main|__main__|cli|demo|bench(mark)?|gen|generator)\.\w+$"
)


def is_foreign(path: str) -> bool:
    """Vendored or generated: nobody who reads a finding wrote it."""
    return _FOREIGN.search(path) is not None


def is_library(path: str) -> bool:
    """What runs in a user's process, as opposed to tests, tools and examples."""
    return not (is_test(path) or _AUXILIARY.search(path))
