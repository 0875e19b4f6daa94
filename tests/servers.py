"""PostgreSQL and Redis as processes of their own, on loopback and in a folder that goes with them."""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg
import redis

from tests.toy import wait_for

# gunicorn closes a connection that is idle for two seconds, and resets a request that comes just then.
NO_KEEP_ALIVE = httpx.Limits(max_keepalive_connections=0)


class NotInstalled(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def query(url, sql):
    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(sql)
        return cursor.fetchall() if cursor.description else []


def _program(name):
    """Debian keeps PostgreSQL's programs off the path."""
    folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders])):
        return found
    raise NotInstalled(f"{name} is not installed")


class _Server:
    def __init__(self, port=None, password=None):
        self.port, self.password = port or free_port(), password or secrets.token_hex(16)
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="opwatch-test-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        self.owner = {}

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=log, stderr=log, **self.owner
            )
        wait_for(self._is_up)

    def stop(self):
        """Without a checkpoint or a goodbye, as in a crash."""
        if self.process:
            self.process.send_signal(self.ABORT)
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError, redis.ConnectionError):
            return self.answers()


class Postgres(_Server):
    ABORT = signal.SIGQUIT
    _numbers = itertools.count()
    durable = False
    """Commits always outlast a crash of the server. Only where this is set do they wait for the disk."""

    def prepare(self):
        self.owner = {}
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self.owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = "--username=opwatch --pwfile=password --auth=password --encoding=UTF8 --no-locale --no-sync"
        command = [_program("initdb"), *options.split(), "data"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.owner)

    def command(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} --unix_socket_directories= --fsync={self.durable}"
        return [_program("postgres"), *options.split()]

    def answers(self):
        return self.query("SELECT 1")

    def url(self, database="postgres"):
        return f"postgres://opwatch:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, name=None):
        """Its URL."""
        name = name or f"opwatch_{next(self._numbers)}"
        self.query(f"CREATE DATABASE {name}")
        return self.url(name)

    def query(self, sql):
        return query(self.url(), sql)


class Redis(_Server):
    ABORT = signal.SIGKILL
    options = ()

    def command(self):
        options = self.options or ["--save", "", "--requirepass", self.password]
        return [_program("redis-server"), *options, "--bind", "127.0.0.1", "--port", str(self.port)]

    def answers(self):
        with self.client() as client:
            return client.ping()

    def url(self, database=0):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/{database}"

    def client(self):
        return redis.Redis.from_url(self.url())
