"""Each page's time with a whole history and generated results, and with a tenth of both.

    OPWATCH_HOME=HOME opwatch ingest PADDLE-CLONE --branch develop
    python -m benchmarks.pages HOME [--postgresql]

HOME is only read. The results are benchmark data, in a database that is thrown away without --keep.
CPU times include those of the PostgreSQL process that serves the page.
"""

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from tests.servers import Postgres

BUDGET_MS = 100
TIMING = (
    "import django, pathlib, sys; django.setup(); from benchmarks.pages_timing import main;"
    " main(pathlib.Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3])"
)


class KeptPostgres(Postgres):  # type: ignore[misc]
    """Its databases stay in `folder`."""

    ABORT = signal.SIGINT  # with a checkpoint, so that the next start has nothing to replay

    def __init__(self, folder: Path) -> None:
        self.folder, kept = folder, folder / "password"
        super().__init__(password=kept.read_text() if kept.exists() else None)

    def __enter__(self) -> Self:
        if self.folder.exists():
            held = self.folder.stat()
            self.owner = {"user": held.st_uid, "group": held.st_gid} if os.geteuid() == 0 else {}
        else:
            self.folder.mkdir()
            self.prepare()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def database(self, name: str) -> str:
        """Its URL."""
        exists = (name,) in self.query("SELECT datname FROM pg_database")
        return str(self.url(name) if exists else self.create_database(name))


def python(home: Path, database: str, *arguments: str) -> str:
    environment = {
        "OPWATCH_HOME": str(home),
        "OPWATCH_DATABASE_URL": database,
        "DJANGO_SETTINGS_MODULE": "opwatch.settings",
    }
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def show(whole: Any, tenth: Any = None) -> None:
    for each in filter(None, (whole, tenth)):
        print(
            f"{each['changes']:,} changes, {each['checks']:,} made-up checks: {each['bytes'] / 1e6:,.0f} MB,"
            f" and about {each['left_out'] / 1e6:,.0f} MB more with every report"
        )
    beside = f"{'a tenth':>9}{'ratio':>7}{'of CPU':>8}" if tenth else ""
    print(f"\n{'ms':<24}{'p95':>6}{'p95 CPU':>9}{'median':>8}{'of CPU':>8}{'queries':>9}{beside}")
    for name, times in whole["pages"].items():
        wall, cpu = statistics.median(times["wall"]), statistics.median(times["cpu"])
        row = f"{name:<24}{p95(times['wall']):6.0f}{p95(times['cpu']):9.0f}{wall:8.0f}{cpu:8.0f}"
        row += f"{max(times['queries']):9}"
        if tenth:
            small, small_cpu = (statistics.median(tenth["pages"][name][key]) for key in ("wall", "cpu"))
            row += f"{small:9.0f}{wall / small:7.2f}{cpu / small_cpu:8.2f}"
        print(row)
    slow = [name for name, times in whole["pages"].items() if p95(times["wall"]) >= BUDGET_MS]
    print(f"\nAt {BUDGET_MS} ms or more: {'; '.join(slow) or 'none'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--postgresql", action="store_true", help="on a server that it starts")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the databases for the next time")
    parser.add_argument("--whole-only", action="store_true", help="without the tenth")
    parser.add_argument("--only", default="", help="the pages in whose name this regular expression is found")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)  # under root, PostgreSQL runs as another user
        source = folder / "source"
        if not source.exists():
            shutil.copytree(options.home, source, ignore=shutil.ignore_patterns("runner"))
        python(source, "", "-m", "opwatch", "migrate")
        server = stack.enter_context(KeptPostgres(folder / "postgres")) if options.postgresql else None
        results = []
        for share in ("1",) if options.whole_only else ("1", "0.1"):
            home = folder / f"{'postgresql' if server else 'sqlite'}-{share}"
            if not home.exists():
                home.mkdir()
                for shared in ("mirrors", "scan-cache.sqlite3", "split-history.sqlite3"):
                    (home / shared).symlink_to(source / shared)
            arguments = str(source / "opwatch.sqlite3"), share, options.only
            database = server.database(f"share_{share.replace('.', '_')}") if server else ""
            results.append(json.loads(python(home, database, "-c", TIMING, *arguments).splitlines()[-1]))
        show(*results)


if __name__ == "__main__":
    main()
