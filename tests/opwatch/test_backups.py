"""`opwatch backup` and `opwatch restore` as real commands, and with --postgresql from SQLite to that."""

import json
import shutil
import sqlite3
import subprocess
import sys
import threading
import zipfile
from contextlib import closing, contextmanager

import psycopg
import pytest

from tests import toy
from tests.bot.forge import Forge
from tests.bot.stand_in import StandIn
from tests.opwatch.conftest import Installation
from tests.repos import Repo

POPULATE = """
from django.conf import settings
from dashboard.judging.requests import check_change
from opwatch.celery import app
from tests.dashboard.world import SUM, ScriptedRunner, change_at
settings.ALLOWED_HOSTS, settings.OPWATCH_RUNNER_BROKER_URL = ["*"], "memory://"
app.conf.task_always_eager = True
runner = ScriptedRunner(script={{"{head}": {{SUM: "wrong"}}}})
check_change(change_at("{head}"))
runner.work()
User.objects.create_user("维护者").groups.set(Group.objects.all())
"""


def installation(folder, postgres=None):
    folder.mkdir()
    made = Installation(folder)
    if postgres:
        made.env["OPWATCH_DATABASE_URL"] = postgres.create_database()
    return made


def succeed(opwatch, *arguments):
    done = opwatch.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tables_in(backup):
    with zipfile.ZipFile(backup) as archive:
        names = [name for name in archive.namelist() if name.startswith("tables/")]
        return {name[7:-6]: list(map(json.loads, archive.read(name).splitlines())) for name in names}


@pytest.fixture(scope="module")
def source(tmp_path_factory, migrated_home):
    """On SQLite: a mirrored repository, whose last change is a regression."""
    folder = tmp_path_factory.mktemp("backups")
    repo, opwatch = Repo.create(folder / "project"), installation(folder / "source")
    shutil.copytree(migrated_home, opwatch.folder / "home")
    repo.commit("Start", {"toy.py": toy.source()})
    opwatch.head = repo.commit("损坏 (#1)", {"toy.py": toy.source(toy.WRONG)})
    with StandIn(Forge(repo)) as server:
        opwatch.ingest_toy(repo, source=f"{server.url}/owner/project.git")
        server.shutdown()
    succeed(opwatch, "shell", "--command", POPULATE.format(head=opwatch.head))
    opwatch.backup = folder / "source.zip"
    succeed(opwatch, "backup", opwatch.backup)
    return opwatch


@contextmanager
def under_load(opwatch):
    """Each transaction adds a row to two tables that are read at different times."""
    over, url = threading.Event(), opwatch.env.get("OPWATCH_DATABASE_URL")

    def write():
        file = opwatch.folder / "home" / "opwatch.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(file, timeout=60)) as database:
            while not over.wait(0.002):
                database.execute("INSERT INTO bot_write (at) VALUES ('2024-01-01 00:00:00')")
                database.execute(
                    "INSERT INTO dashboard_uploadtoken (repository_id, name, token_digest) VALUES (1, '', '')"
                )
                database.commit()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        over.set()
        writer.join()


@pytest.fixture
def server(postgres_if_asked):
    return postgres_if_asked


def test_a_backup_under_load_restores_whole(source, server, tmp_path):
    busy, heir = installation(tmp_path / "busy", server), installation(tmp_path / "heir", server)
    succeed(busy, "restore", source.backup)  # for PostgreSQL, this is the move from SQLite
    with under_load(busy):
        succeed(busy, "backup", tmp_path / "busy.zip")
    succeed(heir, "migrate")  # an empty database may have its tables already
    with (tmp_path / "busy.zip").open("rb") as piped:
        subprocess.run(
            [sys.executable, "-m", "opwatch", "restore", "-"], env=heir.env, stdin=piped, check=True
        )
    with (tmp_path / "heir.zip").open("wb") as file:
        file.write(subprocess.check_output([sys.executable, "-m", "opwatch", "backup", "-"], env=heir.env))

    first, taken, restored = map(tables_in, (source.backup, tmp_path / "busy.zip", tmp_path / "heir.zip"))
    assert restored == taken
    assert (
        0
        < len(taken["bot_write"])
        == len(taken["dashboard_uploadtoken"])
        < len(busy.query("SELECT id FROM bot_write"))
    )
    assert taken | {"bot_write": [], "dashboard_uploadtoken": []} == first
    assert heir.query("SELECT case_id FROM dashboard_casemove") == [("sum/forward/float32/basic",)]
    [mirror] = (heir.folder / "home" / "mirrors").glob("*.git")
    assert toy.WRONG in Repo(mirror).git("show", f"{source.head}:toy.py")
    with under_load(heir):  # new rows get new ids
        toy.wait_for(lambda: len(heir.query("SELECT id FROM bot_write")) > len(taken["bot_write"]), 30)


def rewritten(backup, to, member, change):
    with zipfile.ZipFile(backup) as archive, zipfile.ZipFile(to, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, change(archive.read(name)) if name == member else archive.read(name))
    return to


def test_a_damaged_backup_changes_nothing(source, server, tmp_path):
    opwatch = installation(tmp_path / "heir", server)
    short = rewritten(
        source.backup,
        tmp_path / "short.zip",
        "tables/dashboard_run.jsonl",
        lambda rows: rows.partition(b"\n")[2],
    )
    done = opwatch.run("restore", short)
    assert (done.returncode, "dashboard_run" in done.stderr) == (2, True)
    listing = (
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        if server
        else "SELECT * FROM sqlite_master"
    )
    assert opwatch.query(listing) == []
    assert not list((opwatch.folder / "home" / "mirrors").iterdir())


def test_what_would_lose_data_is_refused(source, tmp_path):
    (tmp_path / "cut.zip").write_bytes(source.backup.read_bytes()[:-100])
    later = rewritten(
        source.backup, tmp_path / "later.zip", "manifest.json", lambda text: text.replace(b"0001_", b"9999_")
    )
    empty = installation(tmp_path / "empty")
    for opwatch, command, file, cause in [
        (source, "restore", source.backup, "in use"),
        (source, "backup", source.backup, "exists already"),
        (empty, "restore", tmp_path / "cut.zip", "not a zip file"),
        (empty, "restore", later, "later release"),
        (empty, "backup", tmp_path / "empty.zip", "is empty"),
    ]:
        done = opwatch.run(command, file)
        [line] = done.stderr.splitlines()
        assert (done.returncode, cause in line) == (2, True)
    assert source.query("SELECT count(*) FROM dashboard_change") == [(2,)]
    assert not (tmp_path / "empty.zip").exists()


def test_an_earlier_releases_backup_is_brought_up_to_this_one(server, tmp_path):
    earlier, heir = installation(tmp_path / "earlier"), installation(tmp_path / "heir", server)
    succeed(earlier, "migrate", "dashboard", "0001")
    earlier.query(
        "INSERT INTO dashboard_runner (name, token_digest, backend, fault) "
        "VALUES ('old', '', '', CAST(x'610062' AS TEXT))"
    )
    succeed(earlier, "backup", tmp_path / "earlier.zip")
    succeed(heir, "restore", tmp_path / "earlier.zip")
    fault = "a\N{REPLACEMENT CHARACTER}b" if server else "a\0b"
    assert heir.query("SELECT name, fault, draining FROM dashboard_runner") == [("old", fault, False)]
