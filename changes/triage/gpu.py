"""The GPU code that a change writes, as opposed to copies."""

import re
from posixpath import basename

from changes.split.paths import subject
from changes.triage.change import Change
from changes.triage.sightings import Look, Sighting, introduced
from changes.triage.source import Language, Source, mostly_among, squeezed_lines

_PATH = re.compile(r"\.(cu|cuh|hip|kps|cu\.\w+)$")
_SIGN = re.compile(r"__global__|__device__|blockIdx|threadIdx|hipThreadIdx|<<<")
_MOST_NAMESAKES = 20


def new_gpu_code(change: Change, look: Look, hint: re.Pattern[str]) -> list[Sighting]:
    """The first sighting in each function."""
    files = [
        file
        for file in change.files
        if file.language is Language.C
        and not file.is_test
        and (_PATH.search(file.path) or _SIGN.search(file.new.text or file.old.text))
    ]
    first = {(seen.source, seen.scope): seen for seen in reversed(introduced(files, look, hint))}
    sighted = {source for source, _ in first}
    known = {
        file.new: _known_lines(change, file.new)
        for file in files
        if file.status == "A" and file.new in sighted
    }
    return [
        seen
        for seen in first.values()
        if not (seen.source in known and (_is_copied(seen, known[seen.source]) or _is_ported(change, seen)))
    ]


def _is_ported(change: Change, seen: Sighting) -> bool:
    """Its declaration leaves another file of the op, where the operands had other names."""
    declared, assigns, _ = seen.text.partition("=")
    op = subject(seen.source.path)
    return bool(assigns) and any(
        declared + assigns in file.removed for file in change.files if subject(file.path) == op
    )


def _known_lines(change: Change, source: Source) -> set[str]:
    """Of the op's other GPU files. A port often copies a kernel first, and deletes the old one later."""
    op, name = subject(source.path), basename(source.path)
    namesakes = [
        path
        for path in change.base.paths
        if op in path and (basename(path) == name or (_PATH.search(path) and subject(path) == op))
    ]
    sources = change.base.read(namesakes[:_MOST_NAMESAKES]).values()
    return {line for each in sources for line in squeezed_lines(each.bare)}


def _is_copied(seen: Sighting, known: set[str]) -> bool:
    function = seen.source.definition_at(seen.start)
    start, stop = (function.end, function.stop) if function else seen.source.span_of(seen.line)
    return mostly_among(seen.source.bare[start:stop], known)
