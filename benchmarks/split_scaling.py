"""How splitting grows with a change: time and memory for a real one, and for ten copies of it.

    python -m benchmarks.split_scaling CLONE COMMIT

Each copy has a folder and names of its own, so that the copies are not one repeated edit.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from changes.diffs import read_diffs
from changes.git import Git
from changes.split.committing import quoted
from changes.split.edits import Edit, read_edits
from changes.split.scratch import borrowing

_LONG_NAME = re.compile(rb"[A-Za-z_]\w{9,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commit")
    options = parser.parse_args()
    git = Git.open(options.clone)
    head, base = git.words("rev-parse", options.commit, f"{options.commit}^")
    with borrowing(git) as scratch, TemporaryDirectory() as home:
        edits = read_edits(scratch, dict(read_diffs(scratch, [(head, base)]))[head])
        scratch("fast-import", "--quiet", stdin=b"\n".join(_copies(edits, base, 10)))
        _measure("cold", home, options.clone, head)
        _measure("history indexed", home, options.clone, head)
        _measure("ten times the size", home, scratch.directory, "copies")


def _copies(edits: Sequence[Edit], base: str, count: int) -> Iterator[bytes]:
    for is_new in (False, True):
        yield b"commit refs/heads/copies\ncommitter Copies <copies@example.com> 1 +0000\ndata 0"
        if not is_new:
            yield f"from {base}".encode()
        for copy in range(count):
            for edit in edits:
                path = quoted(b"copy%d/%s" % (copy, edit.file.raw_path))
                content = _LONG_NAME.sub(rb"\g<0>%d" % copy, b"".join(edit.new if is_new else edit.old))
                yield (
                    b"M 100644 inline %s\ndata %d\n%s" % (path, len(content), content)
                    if content
                    else b"D " + path
                )
    yield b""


def _measure(label: str, home: str, clone: Path, head: str) -> None:
    with TemporaryDirectory() as patches:
        command = ["opwatch", "split", "--repo", str(clone), f"{head}^", head, "--patches", patches]
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", *command],
            env=os.environ | {"OPWATCH_HOME": home},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"{label}: the split failed")
        print(
            f"{label}: {time.perf_counter() - start:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
            f"{usage.ru_maxrss // 1024} MB, {len(list(Path(patches).iterdir()))} parts"
        )


if __name__ == "__main__":
    main()
