import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from tests import servers, toy


class Installation:
    """The real program, with a home of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            key: value for key, value in os.environ.items() if not key.startswith(("OPWATCH_", "DJANGO_"))
        }
        self.env |= {"OPWATCH_HOME": str(folder / "home"), "OPWATCH_GITHUB_URL": "http://127.0.0.1:1"}
        self.env["OPWATCH_GITHUB_API_URL"] = self.env["OPWATCH_GITHUB_URL"]
        self.processes, self.prefix = [], []

    def run(self, *arguments, **env):
        command = [*self.prefix, sys.executable, "-m", "opwatch", *map(str, arguments)]
        return subprocess.run(command, env=self.env | env, capture_output=True, text=True, timeout=600)

    def start(self, *arguments, **env):
        command = [*self.prefix, sys.executable, "-m", "opwatch", *map(str, arguments)]
        self.processes.append(
            subprocess.Popen(command, env=self.env | env, stdout=subprocess.PIPE, text=True)
        )
        return self.processes[-1]

    def ingest_toy(self, repo, settings="", source=None):
        (self.folder / "adapter.py").write_text(toy.ADAPTER)
        (self.folder / "opwatch.toml").write_text(toy.SETTINGS + settings)
        done = self.run("ingest", source or repo.path, "--config", self.folder / "opwatch.toml")
        assert done.returncode == 0, done.stderr

    def serve(self, *options, **env):
        """A browser, logged in as the generated admin."""
        printed = self.start("serve", "--port", "0", *options, **env).stdout
        url, password = re.search(
            r"(http://[\d.:]+).*password (\w+)", printed.readline() + printed.readline(), re.S
        ).groups()
        browser = Browser(
            base_url=url, follow_redirects=True, trust_env=False, timeout=60, limits=servers.NO_KEEP_ALIVE
        )
        browser.get("/login/")
        assert "Log out" in browser.submit("/login/", username="admin", password=password).text
        return browser

    def query(self, sql):
        if url := self.env.get("OPWATCH_DATABASE_URL"):
            return servers.query(url, sql)
        with (
            closing(sqlite3.connect(self.folder / "home" / "opwatch.sqlite3", timeout=60)) as database,
            database,
        ):
            return database.execute(sql).fetchall()


class Browser(httpx.Client):
    def submit(self, url, **fields):
        return self.post(url, data={"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields})


@pytest.fixture
def opwatch(tmp_path, migrated_home):
    installation = Installation(tmp_path)
    shutil.copytree(migrated_home, tmp_path / "home", dirs_exist_ok=True)
    yield installation
    for process in installation.processes:
        process.kill()
        process.communicate()
