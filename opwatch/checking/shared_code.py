"""Whether a change keeps to its ops' own definitions, in a framework that has no scanner.

The scan calls every edit of such a framework shared, which costs a server nothing, as it runs all ops anyway.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from changes.coverage.files import files_at, read_blobs
from changes.git import text
from dashboard.coverage.scanner import Scanner
from opcheck.registry.definitions import read_python
from opcheck.registry.inventory import Span


def edited_outside(
    scanner: Scanner, base: str, head: str, paths: Collection[str], ops: Collection[str]
) -> list[str]:
    """Those of `paths` that differ in more than the definitions of `ops`, by the framework's names."""
    before, after = (_without_ops(scanner, commit, paths, ops) for commit in (base, head))
    return [
        path
        for path in sorted(paths)
        if not (path in before or path in after) or before.get(path, []) != after.get(path, [])
    ]


def _without_ops(
    scanner: Scanner, commit: str, paths: Collection[str], ops: Collection[str]
) -> dict[str, list[str] | object]:
    """The other lines of each file that defines some. Any other file gets a value that equals nothing."""
    blobs = {path: blob for path, blob in files_at(scanner.git, commit).items() if path in paths}
    contents = read_blobs(scanner.git, blobs.values()) if blobs else {}
    own = defaultdict(list)
    for op, spans in scanner.inventory(commit).spans().items():
        for span in spans if op in ops else ():
            own[span.path].append(span)

    rest: dict[str, list[str] | object] = {path: object() for path in blobs}
    for path in (path for path, blob in blobs.items() if blob in contents):
        source = text(contents[blobs[path]])
        if path.endswith(".py"):  # the scan has spans only for the declared ops
            named = (each for each in read_python(source).definitions if each.own_name in ops)
            own[path] += [Span(path, each.first, each.last) for each in named if each.kind != "constant"]
        rest[path] = _other_lines(source, own[path])
    return rest


def _other_lines(source: str, spans: Sequence[Span]) -> list[str]:
    lines = dict(enumerate(source.split("\n"), 1))
    own = {number for span in spans for number in range(span.first, (span.last or len(lines)) + 1)}
    return [line for number, line in lines.items() if number not in own and line.strip()]
