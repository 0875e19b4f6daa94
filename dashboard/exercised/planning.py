"""Reading from git which lines a change edits, and where a probe would show that they ran."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from changes.coverage.files import files_at, read_blobs
from changes.diffs import FileChange, read_diffs
from changes.git import Git, GitError, text
from changes.hunks import Hunk, diff_hunks
from dashboard.exercised.plans import Kind, Piece, Plan, kind_of
from dashboard.exercised.python_lines import Module, Place
from opcheck.running.harness.probes import source_digest

MOST_PARSED_BYTES = 3 << 20
"""Of Python, for one change. Files beyond that are not traced."""
MOST_SEARCHES = 20
"""Through the whole tree, for the code that reads an edited constant or launches an edited kernel."""
MOST_READING_FILES = 30
MOST_READERS = 100_000
"""Followed for one change, since each of many constants may be read through all the others."""

Probe = tuple[str, int]


def plan_for(git: Git, base: str, head: str) -> Plan:
    """Raises GitError."""
    if (files := dict(read_diffs(git, [(head, base)])).get(head)) is None:
        raise GitError(f"this clone lacks the trees of {base[:10]} or {head[:10]}")
    planner = _Planner(git, head)
    for file in files:  # before the search for readers can use up what may be parsed
        if kind_of(file.path) is Kind.PYTHON and file.status != "D":
            planner.module(file.path, file.objects[1])
    pieces = [piece for file in files for piece in planner.pieces(file)]
    probed = {path for piece in pieces for path, _ in piece.probes}
    return Plan(pieces=pieces, digests={path: planner.digests[path] for path in sorted(probed)})


class _Planner:
    def __init__(self, git: Git, head: str) -> None:
        self._git, self._head = git, head
        self._room, self._readers_left = MOST_PARSED_BYTES, MOST_READERS
        self._searched: dict[str, list[str] | None] = {}
        self._modules: dict[str, Module | None] = {}
        self._blobs: dict[str, str] = {}
        self.digests: dict[str, str] = {}

    def module(self, path: str, blob: str = "") -> Module | None:
        """As it is at the head."""
        if path not in self._modules:
            self._blobs = self._blobs if blob else self._blobs or files_at(self._git, self._head)
            self._modules[path], self.digests[path] = self._parsed(blob or self._blobs.get(path, ""))
        return self._modules[path]

    def pieces(self, file: FileChange) -> Iterator[Piece]:
        path = file.path
        if (kind := kind_of(path, submodule=file.submodule)) is None:
            return
        if file.status == "D" or file.objects[0] == file.objects[1]:
            yield Piece(path=path, kind=Kind.GONE)
        elif kind is not Kind.PYTHON:
            yield Piece(path=path, kind=kind)
        elif file.added is None or (new := self.module(path)) is None:
            yield Piece(path=path, kind=Kind.UNTRACED)
        else:
            yield from self._python(file, new)

    def _python(self, file: FileChange, new: Module) -> Iterator[Piece]:
        whole = [Hunk(0, 0, 0, file.added or 0)]
        hunks = whole if file.status in "AT" else diff_hunks(self._git, *file.objects)
        old = self._parsed(file.objects[0])[0] if any(hunk.deleted for hunk in hunks) else None
        added: defaultdict[Place, list[int]] = defaultdict(list)
        removed: defaultdict[Place | None, list[int]] = defaultdict(list)
        for hunk in hunks:
            written = _by_place(new, hunk.new_start, hunk.new_stop)
            for place, lines in written.items():
                added[place] += lines
            rewritten = {place.name for place in written}
            gaps: dict[str, Place | None] = {}
            for place, lines in _by_place(old, hunk.old_start, hunk.old_stop).items():
                if old and place.name not in rewritten:
                    if place.name not in gaps and (place.probe or place.is_compiled):
                        gaps[place.name] = new.beside(hunk.new_stop + 1, place.name, old.indent_of(lines[0]))
                    removed[gaps.get(place.name)] += lines
        if gone := removed.pop(None, []):
            yield Piece(path=file.path, kind=Kind.GONE, removed=gone)
        for place in filter(None, dict.fromkeys([*added, *removed])):
            kind, probes = self._probes(file.path, place)
            lines_of = {"added": added.get(place, []), "removed": removed.get(place, [])}
            yield Piece(path=file.path, kind=kind, name=place.name, probes=sorted(probes), **lines_of)

    def _probes(self, path: str, place: Place) -> tuple[Kind, set[Probe]]:
        """The kind says what it means if none of them is reached."""
        probes: set[Probe] = set()
        waiting, seen, is_whole = [(path, place)], {(path, place)}, True
        while waiting:
            at, each = waiting.pop()
            if each.probe:
                probes.add((at, each.probe))
            elif readers := each.read_as and self._readers_left > 0 and self._readers(at, each):
                self._readers_left -= len(readers)
                waiting += readers - seen
                seen |= readers
            else:
                is_whole = False
        if is_whole:
            return Kind.PYTHON, probes
        return Kind.UNTRACED if place.is_compiled else Kind.AT_IMPORT, probes

    def _readers(self, path: str, place: Place) -> set[tuple[str, Place]]:
        file = PurePosixPath(path)
        owners = {file.stem, file.parent.name, *place.name.split(".")[:-1]}
        if place.read_as not in self._searched and len(self._searched) < MOST_SEARCHES:
            self._searched[place.read_as] = self._mentioning(place.read_as)
        others = self._searched.get(place.read_as)
        # What could not be looked at may read it too.
        found = set() if others is not None else {(path, Place(""))}
        for each in {path, *(others or ())}:
            module = self.module(each)
            readers = (
                module.readers(place.read_as, None if each == path else owners) if module else [Place("")]
            )
            found.update((each, reader) for reader in readers)
        return found

    def _mentioning(self, name: str) -> list[str] | None:
        try:
            listed = self._git("grep", "-lzFw", "--no-color", "-e", name, self._head, "--", ":(top)*.py")
        except GitError:  # its own file mentions it, so a blob is missing
            return None
        paths = (entry.partition(":")[2] for entry in text(listed).split("\0")[:-1])
        sources = [path for path in paths if kind_of(path)]
        return sources if len(sources) <= MOST_READING_FILES else None

    def _parsed(self, blob: str) -> tuple[Module | None, str]:
        source = read_blobs(self._git, [blob]).get(blob) if blob and self._room > 0 else None
        if source is not None and len(source) <= self._room:
            self._room -= len(source)
            with suppress(SyntaxError, LookupError, ValueError, RecursionError, MemoryError):
                return Module(source), source_digest(source)
        return None, ""


def _by_place(module: Module | None, start: int, stop: int) -> dict[Place, list[int]]:
    found = defaultdict(list)
    for line in range(start + 1, stop + 1):
        if place := module and module.place_of(line):
            found[place].append(line)
    return found
