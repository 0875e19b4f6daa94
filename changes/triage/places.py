"""What kind of code a path holds."""

import re

from changes.split.paths import is_test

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


def in_tests(path: str) -> bool:
    return is_test(path) or path.endswith(("conftest.py", "_tests.py", "_unittest.cc"))


def is_library(path: str) -> bool:
    """What runs in a user's process, as opposed to tests, tools and examples."""
    return not (in_tests(path) or _AUXILIARY.search(path))
