"""Who includes whom."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

HEADERS = (".h", ".cuh", ".hpp")


def includers(includes: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The files that include each file directly."""
    found = defaultdict(list)
    for path, names in includes.items():
        for name in names:
            from_root = name.startswith("paddle/")
            found[name if from_root else posixpath.normpath(f"{path}/../{name}")].append(path)
    return dict(found)


def dependents(paths: Iterable[str], included_by: Mapping[str, Sequence[str]]) -> set[str]:
    """`paths`, and all that include one of them at any remove."""
    reached = set(paths)
    pending = list(reached)
    while pending:
        more = set(included_by.get(pending.pop(), ())) - reached
        reached |= more
        pending += more
    return reached


def family(path: str) -> str:
    """The same for `abs_kernel.h`, `gpu/abs_kernel.cu` and `impl/abs_kernel_impl.h`."""
    return path.rpartition("/")[2].partition(".")[0].removesuffix("_impl")
