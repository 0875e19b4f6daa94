"""Each page's time with a whole history and generated results, and with a tenth of both.

    OPWATCH_HOME=HOME opwatch ingest PADDLE-CLONE --branch develop
    python -m benchmarks.pages HOME [--postgresql]

HOME is only read. The results are benchmark data, in a database that is thrown away.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tests.servers import Postgres

TIMING = (
    "import django, pathlib, sys; django.setup(); from benchmarks.pages_timing import main;"
    " main(pathlib.Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3])"
)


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


def show(whole: Any, tenth: Any) -> None:
    for each in (whole, tenth):
        print(
            f"{each['changes']:,} changes, {each['checks']:,} made-up reports: {each['bytes'] / 1e6:,.0f} MB"
        )
    print(f"\n{'ms':<20}{'p95':>8}{'p95 CPU':>9}{'median':>8}{'a tenth':>9}{'ratio':>7}{'of CPU':>8}")
    for name, times in whole["pages"].items():
        large, small = (
            {key: statistics.median(own) for key, own in each["pages"][name].items()}
            for each in (whole, tenth)
        )
        print(
            f"{name:<20}{p95(times['wall']):8.0f}{p95(times['cpu']):9.0f}{large['wall']:8.0f}{small['wall']:9.0f}"
            f"{large['wall'] / small['wall']:7.2f}{large['cpu'] / small['cpu']:8.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--postgresql", action="store_true", help="on a server that it starts")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the SQLite databases for the next time"
    )
    parser.add_argument("--only", default="", help="the pages whose name holds this")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        source = folder / "source"
        if not source.exists():
            shutil.copytree(options.home, source, ignore=shutil.ignore_patterns("runner"))
        python(source, "", "-m", "opwatch", "migrate")
        server = stack.enter_context(Postgres()) if options.postgresql else None
        results = []
        for share in ("1", "0.1"):
            home = folder / f"{'postgresql' if server else 'sqlite'}-{share}"
            if not home.exists():
                home.mkdir()
                for shared in ("mirrors", "scan-cache.sqlite3"):
                    (home / shared).symlink_to((source / shared).absolute())
            arguments = str(source / "opwatch.sqlite3"), share, options.only
            results.append(
                json.loads(python(home, server.create_database() if server else "", "-c", TIMING, *arguments))
            )
        show(*results)


if __name__ == "__main__":
    main()
