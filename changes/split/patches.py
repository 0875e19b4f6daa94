"""A part's commit as a patch that both `git am` and `git apply` accept."""

import re
from collections.abc import Sequence

from changes.diffs import FileChange
from changes.git import Git
from changes.split.committing import quoted
from changes.split.edits import NO_MODE
from changes.split.scratch import blob_sizes

_GLOB = re.compile(rb"[*?[\\]")


def readable_diff(scratch: Git, commit: str, files: Sequence[FileChange]) -> bytes:
    """For people: binary files are only named."""
    return _diff(scratch, commit, files, "--no-commit-id")


def mail(scratch: Git, commit: str, files: Sequence[FileChange]) -> bytes:
    header = scratch("diff-tree", "--always", "--no-patch", "--pretty=email", "--encoding=UTF-8", commit)
    diff = _diff(scratch, commit, files, "--no-commit-id", "--binary")
    if b"\r\n" in diff:
        # `git am` takes CRLF for the mail's own line ending, and drops the CR. A binary patch keeps it.
        contents = scratch.contents(blob for file in files for blob in file.blobs)
        paths = [
            path
            for file in files
            if any(b"\r" in contents.get(blob, b"") for blob in file.blobs)
            for path in (file.raw_path, file.raw_old_path)
            if path
        ]
        attributes = scratch.directory / "crlf-attributes"
        attributes.write_bytes(
            b"".join(quoted(b"/" + _GLOB.sub(rb"\\\g<0>", path)) + b" -diff\n" for path in paths)
        )
        diff = _diff(scratch, commit, files, "--no-commit-id", "--binary", attributes=str(attributes))
    return header + b"---\n" + diff


def _diff(
    scratch: Git, commit: str, files: Sequence[FileChange], *options: str, attributes: str = ""
) -> bytes:
    uncounted = [file for file in files if file.added is None and not file.binary]
    present = blob_sizes(scratch, (blob for file in uncounted for blob in file.blobs)) if uncounted else {}
    absent = [file for file in uncounted if any(blob not in present for blob in file.blobs)]
    stubs = b"".join(map(_stub, absent))
    if len(absent) == len(files):
        return stubs
    return stubs + scratch(
        "-c", f"core.attributesFile={attributes}", "-c", "core.quotePath=false",
        "-c", "diff.suppressBlankEmpty=false",
        "diff-tree", "--patch", "--find-renames", "--ignore-submodules=none", *options, commit,
        "--", *(b":(top,exclude,literal)" + file.raw_path for file in absent),
    )  # fmt: skip


def _stub(file: FileChange) -> bytes:
    """Names the blobs and carries no content. Git applies that wherever it has them."""
    (old_mode, new_mode), (old, new) = file.modes, file.objects
    nothing = "0" * len(old)
    if file.status == "M":
        sections = [
            f"old mode {old_mode}\nnew mode {new_mode}\n" * (old_mode != new_mode) + f"index {old}..{new}"
        ]
    else:
        sections = [f"deleted file mode {old_mode}\nindex {old}..{nothing}"] * (old_mode != NO_MODE)
        sections += [f"new file mode {new_mode}\nindex {nothing}..{new}"] * (new_mode != NO_MODE)
    names = quoted(b"a/" + file.raw_path), quoted(b"b/" + file.raw_path)
    return b"".join(
        b"diff --git %s %s\n%s\nBinary files %s and %s differ\n" % (*names, section.encode(), *names)
        for section in sections
    )
