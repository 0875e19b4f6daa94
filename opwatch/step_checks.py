"""Running a shell command on a step of a split, in a checkout of its own."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from changes import submodules
from changes.git import Git
from changes.split.scratch import borrowing
from changes.split.splitting import Splitter
from changes.split.trials import Answer, Check, Step
from changes.split.wording import listed
from changes.trees import files_of
from opcheck.core.errors import BadInput
from runner.checkout import CheckoutError, check_out
from runner.commands import CommandFailed, run_command


@contextmanager
def shell_check(splitter: Splitter, command: str, seconds: float) -> Iterator[Check]:
    """Each checkout is new, and all have the same path, so that a compiler's cache can serve them."""
    # As a git hook has them, these would point the command's git at the user's clone.
    local = splitter.git.words("rev-parse", "--local-env-vars")
    env = {key: value for key, value in os.environ.items() if key not in local}

    with TemporaryDirectory(prefix="opwatch-check-", ignore_cleanup_errors=True) as parent:
        folder = Path(parent).resolve() / "step"

        def check(step: Step) -> Answer:
            log = io.StringIO()
            with (
                TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as trash,
                borrowing(splitter.scratch) as own,
            ):
                lacking = _check_out(splitter.git, own, step.commit, folder)
                try:
                    run_command(["/bin/sh", "-c", command], folder, env, seconds, log, threading.Event())
                except CommandFailed as failure:
                    output = log.getvalue().replace(f"{folder}/", "")
                    return Answer(False, f"{output}\nThe check {failure}.{_without(lacking)}".strip())
                finally:
                    if folder.exists():
                        folder.rename(Path(trash) / "step")
            return Answer(True)

        yield check


def _check_out(clone: Git, own: Git, commit: str, folder: Path) -> list[str]:
    """With the submodules that `clone` holds. Returns the files and submodules that it lacks."""
    files = files_of(own, commit)
    links = {each.path: each.commit for each in files.lacking}
    held = submodules.holders(clone, [path.encode() for path in links], links.values())
    with (own.directory / "objects/info/alternates").open("ab") as alternates:
        for path, sha in links.items():
            if sha in held:
                inner = files_of(held[sha], sha)
                files.entries.remove(f"160000 commit {sha}\t{path}".encode())
                files.entries += [each.replace(b"\t", f"\t{path}/".encode(), 1) for each in inner.entries]
                for git in inner.blobs:
                    alternates.write(git("rev-parse", "--path-format=absolute", "--git-path", "objects"))
    folder.with_suffix(".index").unlink(missing_ok=True)
    try:
        lost = check_out(
            own.directory, files.listing, lambda _: own("pack-objects", "-q", "--stdout"), folder
        )
    except CheckoutError as error:
        raise BadInput(f"cannot check out a step: {error}") from None
    own("config", "core.bare", "false")
    own("update-ref", "--no-deref", "HEAD", commit)
    own("read-tree", "HEAD")
    (folder / ".git").write_bytes(b"gitdir: " + bytes(own.directory))
    return [*lost, *(path for path, sha in links.items() if sha not in held)]


def _without(paths: list[str]) -> str:
    return f" It ran without {listed(paths)}, whose content the clone lacks." if paths else ""
