"""Edits made from two texts, without git."""

from difflib import SequenceMatcher
from io import BytesIO

from changes.diffs import FileChange
from changes.hunks import Hunk
from changes.split.edits import Edit
from changes.split.facts import read_facts
from changes.split.pieces import Piece
from changes.split.stack import Kind


def edit_of(path, old, new):
    """A text of None is a file that is not there."""
    before, after = (BytesIO((text or "").encode()).readlines() for text in (old, new))
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    hunks = tuple(Hunk(*ends) for tag, *ends in opcodes if tag != "equal")
    modes = tuple("000000" if text is None else "100644" for text in (old, new))
    status = "A" if old is None else "D" if new is None else "M"
    counts = sum(hunk.added for hunk in hunks), sum(hunk.deleted for hunk in hunks)
    return Edit(FileChange(status, path.encode(), b"", modes, ("1", "2"), *counts), before, after, hunks)


def facts_of(files):
    """`files` has the old and the new text by path."""
    return [read_facts(edit_of(path, *texts)) for path, texts in files.items()]


def pieces_of(files):
    return [Piece(file.edit, file, file.edit.hunks, 0, Kind.CODE) for file in facts_of(files)]
