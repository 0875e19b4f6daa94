"""A commit's files on the runner. Blobs are kept between runs, so a run fetches only what changed."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from runner.locks import try_lock


class CheckoutError(Exception):
    pass


def check_out(store: Path, listing: bytes, fetch: Callable[[list[str]], bytes], into: Path) -> list[str]:
    """Write the files of `listing` under `into`, and return the paths whose content could not be had."""
    index = into.with_suffix(".index")

    def git(*args: str, stdin: bytes = b"") -> bytes:
        # The host's git configuration could convert line endings or run filters.
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull,
               "GIT_DIR": str(store), "GIT_INDEX_FILE": str(index)}  # fmt: skip
        done = subprocess.run(["git", *args], input=stdin, capture_output=True, env=env, cwd=into)
        if done.returncode:
            raise CheckoutError(done.stderr.decode(errors="replace").strip()[-500:])
        return done.stdout

    def absent(blobs: set[bytes]) -> set[bytes]:
        answers = git("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=b"\n".join(blobs))
        return {line.split()[0] for line in answers.splitlines() if line.endswith(b" missing")}

    into.mkdir()
    entries = {entry: entry.partition(b"\t")[0].split() for entry in listing.split(b"\0")[:-1]}
    lacking = absent({sha for _, kind, sha in entries.values() if kind == b"blob"})
    if lacking:
        git("unpack-objects", "-q", stdin=fetch([sha.decode() for sha in lacking]))
        lacking = absent(lacking)
    held = b"".join(entry + b"\0" for entry, (_, _, sha) in entries.items() if sha not in lacking)
    git(f"--work-tree={into}", "update-index", "-z", "--index-info", stdin=held)
    git(f"--work-tree={into}", "checkout-index", "--all", "--force")
    return [
        entry.partition(b"\t")[2].decode(errors="backslashreplace")
        for entry, (_, _, sha) in entries.items()
        if sha in lacking
    ]


def open_store(folder: Path, tree: str) -> Path:
    """An object store for ids like `tree`. Runs that start together may each make one; the first stays."""
    algorithm = "sha1" if len(tree) == 40 else "sha256"
    store = folder / f"blobs-{algorithm}.git"
    if not store.exists():
        fresh = folder / f"blobs-{os.urandom(8).hex()}"
        subprocess.run(
            ["git", "init", "--quiet", "--bare", f"--object-format={algorithm}", fresh], check=True
        )
        try:
            fresh.rename(store)
        except OSError:
            shutil.rmtree(fresh)
    return store


@contextmanager
def in_use(store: Path) -> Iterator[None]:
    with (store / "use.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def forget_blobs(store: Path, before: float) -> None:
    """Remove those fetched before then, unless the store is in use. A run fetches again what it needs."""
    with (store / "use.lock").open("w") as lock:
        if try_lock(lock):
            for blob in store.glob("objects/??/*"):
                if blob.stat().st_mtime < before:
                    blob.unlink()
