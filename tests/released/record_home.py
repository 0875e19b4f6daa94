"""Records a release's home, with the sample judged: `python -m tests.released.record_home ITS_CHECKOUT`."""

import lzma
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import closing
from pathlib import Path

from tests.opwatch.conftest import Installation

DATABASE = Path(__file__).with_name("home.sqlite3.xz")
SAMPLE = Path(__file__).with_name("home-sample.bundle")
_UNFINISHED = """
    SELECT 1 FROM dashboard_check WHERE verdict = 'pending' UNION SELECT 1 FROM insights_unread
    UNION SELECT 1 FROM dashboard_change WHERE id NOT IN (SELECT change_id FROM coverage_assessment)
"""


def judge_the_sample(opwatch, checkout):
    command = [sys.executable, "-P", "-m", "opwatch", "serve", "--sample", "--port", "0"]
    env = opwatch.env | {"PYTHONPATH": checkout}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        while opwatch.query(_UNFINISHED):
            time.sleep(1)
        server.terminate()


def keep(home, checkout):
    """Without logins and this machine's paths. Reports are stored plain, so that they pack as one."""
    paths = re.compile("|".join(re.escape(str(each)) for each in (home, checkout, sys.prefix)).encode())
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        with closing(sqlite3.connect(home / "opwatch.sqlite3")) as database:
            database.backup(copy)
        copy.create_function(
            "plain", 1, lambda packed: packed and zlib.compress(paths.sub(b"", zlib.decompress(packed)), 0)
        )
        copy.executescript("""
            UPDATE dashboard_attempt SET packed_report = plain(packed_report), packed_log = plain(packed_log);
            UPDATE dashboard_repository SET source = 'sample';
            UPDATE dashboard_runner SET token_digest = '';
            DELETE FROM auth_user;
            VACUUM;
        """)
        content = copy.serialize()
    assert not paths.search(content)
    DATABASE.write_bytes(lzma.compress(content, preset=9))
    subprocess.run(["git", "-C", home / "sample", "bundle", "create", "-q", SAMPLE, "--all"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        judge_the_sample(Installation(Path(folder)), sys.argv[1])
        keep(Path(folder, "home"), sys.argv[1])
