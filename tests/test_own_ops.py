"""From a pip install: a team's op file, a remote runner, and what each edit makes it run again."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest

from opcheck.ops import ENTRIES
from tests import toy
from tests.opwatch.conftest import opwatch  # noqa: F401

pytestmark = pytest.mark.long

OPS = """
import numpy as np
from opcheck.ops.declare import Close, Input, Op

OPS = [
    Op("double", (Input("x"),), lambda x: {"out": Close(2 * x, np.abs(2 * x))}),
    Op("negate", (Input("x"),), lambda x: {"out": Close(-x, np.abs(x))}),
]
"""
ADAPTER = toy.ADAPTER + "\nop_double = lambda x: toy.double(x)\nop_negate = lambda x: -x\n"
SETTINGS = 'adapter = "adapter.py"\nops_file = "ops.py"\nops = ["double", "negate", "sum", "mean"]'
SETTINGS += "\nmost_touched_ops = 0"  # the test counts the quick runs
DOUBLE = "\ndef double(x):\n    return np.asarray(x + x{})\n"
TOKEN = "from dashboard.models import Runner; print(Runner.objects.create(name='remote').issue_token())"


def install(folder):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True)
    venv.create(prefix := folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin" / "python", "--quiet", "install"]
    subprocess.run([*pip, "--no-deps", "--no-index", "--no-compile", *folder.glob("*.whl")], check=True)
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return prefix / "bin" / "opwatch", packages


def test_an_own_op_blames_its_change_and_an_edited_op_alone_is_run_again(repo, tmp_path, opwatch):  # noqa: F811
    program, packages = install(tmp_path)
    for name, text in (("adapter.py", ADAPTER), ("ops.py", OPS), ("opwatch.toml", SETTINGS)):
        (tmp_path / name).write_text(text)

    @contextmanager
    def running(*arguments, **env):
        command, env = [program, *arguments], opwatch.env | env
        with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout
            finally:
                process.terminate()

    def printed(*arguments):
        with running(*arguments) as output:
            return output.read()

    def verdict(*options):
        [change] = json.loads(printed("verify", "project", "main~..main", "--json", *options))["changes"]
        return change["verdict"], {id.partition("/")[0] for id in change["regressed"]}

    @contextmanager
    def remote_runner():
        """With a home of its own, so that it has nothing but what the server sends."""
        before = opwatch.query("SELECT offer FROM dashboard_runner")
        own = {"OPWATCH_RUNNER_TOKEN": token, "OPWATCH_HOME": str(tmp_path / "remote")}
        with running("runner", "--url", url, "--backend", "cpu", **own):
            toy.wait_for(lambda: opwatch.query("SELECT offer FROM dashboard_runner") != before)
            yield

    repo.commit("Start", {"toy.py": toy.source() + DOUBLE.format("")})
    broken = repo.commit("Break it (#1)", {"toy.py": toy.source() + DOUBLE.format(" + 1")})
    printed("ingest", repo.path, "--config", "opwatch.toml")
    token = printed("shell", "--no-imports", "-c", TOKEN).strip()
    with running("serve", "--port", "0", "--no-runners") as server:
        url = re.search(r"http://[\d.:]+", server.readline())[0]
        with remote_runner():
            assert verdict() == ("regression", {"double"})
            assert verdict("--op", "negate") == ("unchanged", set())

        (tmp_path / "ops.py").write_text(OPS.replace("np.abs(x)", "2 * np.abs(x)"))
        _, family, entry = ENTRIES["mean"]
        with (packages / "opcheck" / "ops" / f"{family.replace('.', '/')}.py").open("a") as file:
            file.write(f"\nimport dataclasses\n{entry} = dataclasses.replace({entry})\n")
        repo.commit("Mend it (#2)", {"toy.py": toy.source() + DOUBLE.format(" + 0")})
        with remote_runner():
            printed("ingest", repo.path, "--config", "opwatch.toml")
            assert verdict() == ("fixed", set())

    attempts = opwatch.query(f"""
        SELECT runner.name, packed_log FROM dashboard_attempt JOIN dashboard_run AS run ON run.id = run_id
        JOIN dashboard_runner AS runner ON runner.id = runner_id
        JOIN dashboard_commit ON dashboard_commit.id = commit_id
        WHERE sha = '{broken}' AND NOT confirming ORDER BY run.id
    """)
    assert {name for name, _ in attempts} == {"remote"}
    logs = [zlib.decompress(log).decode() for _, log in attempts]
    reused = [re.findall("Reusing .* for (.*)", log) for log in logs]
    assert [{op for line in each for op in line.split(", ")} for each in reused] == [
        set(),
        {"negate"},
        {"double", "sum"},
    ]
    whole, narrowed, edited = (sum(map(int, re.findall(r"Running (\d+) cases", log))) for log in logs)
    assert narrowed == 0 < edited < whole
