"""The tutorial's commands, as they are written, on a framework that no preset knows."""

import os
import re
import shutil
import signal
import subprocess
import sysconfig
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests import toy
from tests.docs.test_manual import ROOT, tokens_of
from tests.opwatch.conftest import Installation
from tests.repos import Repo

pytestmark = pytest.mark.slow

PAGE = ROOT / "docs" / "tutorial.md"
COMMANDS = [line for token in tokens_of(PAGE) if token.info == "sh" for line in token.content.splitlines()]
SERVERS = ("make run", "opwatch serve")
FRAMEWORK = """
import numpy as np


class Tensor:
    def __init__(self, values):
        self.values = np.asarray(values, np.float32)

    def exp(self):
        return Tensor(np.exp(self.values.astype(np.float64)))
"""


class Reader:
    """Someone with a terminal, a home that holds their clone, and an Opwatch that is installed already."""

    def __init__(self, home):
        self.folder = home / "opwatch"
        (self.folder / ".venv" / "bin").mkdir(parents=True)
        for name in ("Makefile", "pyproject.toml", "requirements.lock"):
            shutil.copy2(ROOT / name, self.folder)
        (self.folder / ".venv/bin/opwatch").symlink_to(Path(sysconfig.get_path("scripts"), "opwatch"))
        for stamp in ("bin/pip", ".installed"):
            (self.folder / ".venv" / stamp).touch()
        own = ("OPWATCH_HOME", "XDG_CACHE_HOME", "MAKEFLAGS", "MAKELEVEL", "REPO")
        self.env = {key: value for key, value in Installation(home).env.items() if key not in own}
        self.env |= {"HOME": str(home), "PORT": "0"}
        self.clone = Repo.create(home / "src" / "myframework")
        self.clone.commit("Start", {"myframework/__init__.py": FRAMEWORK})
        self.clone.commit("Explain", {"myframework/__init__.py": f'"""A framework."""\n{FRAMEWORK}'})
        self._earlier = []

    def type(self, command):
        if command.startswith(("cd ", "export ")):
            self._earlier.append(command)
            return None
        with self.started(command) as process:
            return process.communicate(timeout=600)[0], process.returncode

    @contextmanager
    def started(self, command):
        script = "\n".join([*self._earlier, f"exec {command}"])
        options = {"cwd": self.folder, "env": self.env, "text": True, "start_new_session": True}
        with subprocess.Popen(["sh", "-ec", script], stdout=subprocess.PIPE, **options) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def serve(self, command, awaited):
        """The port is the one thing that is not as written, since 8000 may be taken."""
        with self.started(command if command.startswith("make") else f"{command} --port 0") as process:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            toy.wait_for(lambda: awaited in httpx.get(address, trust_env=False, timeout=60).text, 300, 1)
            os.killpg(process.pid, signal.SIGTERM)
            process.stdout.read()


@pytest.mark.parametrize("with_servers", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_the_tutorial_leads_to_a_verdict(tmp_path, with_servers):
    reader, said = Reader(tmp_path), {}
    source = reader.clone.path / "myframework" / "__init__.py"
    for command in COMMANDS:
        if command.startswith("opwatch check --config"):
            source.write_text(source.read_text().replace("(np.exp", "(2 * np.exp"))
        if not command.startswith(SERVERS):
            said[command] = reader.type(command)
        elif with_servers:
            reader.serve(command, "This is a sample" if command.startswith("make") else "is healthy")
        reader.clone.git("checkout", "--", ".")

    (advice, status), first, broken = filter(None, said.values())
    printed = re.findall(r"(?m)^  (opwatch .*)", advice)
    assert (status, printed) == (0, COMMANDS[COMMANDS.index("opwatch init") + 1 :])
    assert (first[1], first[0].startswith("**Opwatch: No regression")) == (0, True), first[0]
    assert (broken[1], "exp/forward/float32/" in broken[0]) == (1, True), broken[0]
