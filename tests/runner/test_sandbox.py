"""A framework that misbehaves, in a real run under bubblewrap. It aims only at what these tests set up."""

import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import pytest

from changes import trees
from changes.git import Git
from opcheck.core import report_json
from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection, Tier
from runner import devices
from runner.execution import execute
from runner.lease import Lease
from runner.protocol import Job, Recipe, Revision
from runner.sandbox import probe
from runner.settings import RunnerSettings
from tests import toy

ONE_CASE = Selection(ids=(toy.CASE,))
TOKEN = "opw_a-token-for-this-test"
WORKS = (
    shutil.which("bwrap")
    and not subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode
)
pytestmark = pytest.mark.skipif(
    not WORKS, reason="bubblewrap is not installed, or may not make namespaces here"
)


def settings_in(folder, **fields):
    return RunnerSettings(url="http://127.0.0.1:1", token=TOKEN, OPWATCH_HOME=folder, **fields)


class Files:
    """The server's part in a run."""

    def __init__(self, repo):
        self.git = Git.open(repo.path)

    def listing(self, lease, tree):
        return trees.listing(self.git, tree)

    def blobs(self, lease, tree, wanted):
        return trees.pack_blobs(self.git, tree, wanted)


@pytest.fixture
def prepare(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("OPWATCH_RUNNER_TOKEN", TOKEN)

    def commit(statement, sandbox="bubblewrap", merged=False, build="", selection=ONE_CASE, memory=2**30):
        sha = repo.commit("Try", {"toy.py": toy.source(statement)})
        revision = Revision(commit=sha, tree=repo.git("rev-parse", "HEAD^{tree}"), merged=merged)
        recipe = Recipe(backend="cpu", adapter=toy.ADAPTER, build=build, memory_limit=memory)
        job = Job(
            lease=uuid4(),
            lease_seconds=60,
            repository="r",
            revision=revision,
            recipe=recipe,
            selection=selection,
        )
        settings = settings_in(tmp_path / "home", sandbox=sandbox, run_processes=20, run_disk_gb=0.02)
        (folder := tmp_path / "runs" / sha).mkdir(parents=True)
        return lambda: execute(Lease(Files(repo), job), settings, devices.cpu(), folder)

    return commit


def status(outcome):
    assert outcome.ending == "done", (outcome.problem, outcome.log)
    return report_json.loads(outcome.report).cases[0].status


def test_the_token_the_network_and_other_folders_are_out_of_reach(prepare, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder,  # has the token in its environment
    ):
        attempts = [
            f"open('{tmp_path}/token')",
            f"assert b'{TOKEN}' in open('/proc/{holder.pid}/environ', 'rb').read()",
            f"__import__('socket').create_connection({server.getsockname()})",
            f"open('{tmp_path}/home/planted', 'w')",
            "open(__file__, 'a')",
        ]
        assert {status(prepare(each, sandbox="")()) for each in attempts} == {"pass"}
        assert {status(prepare(each)()) for each in attempts} == {"error"}
    assert status(prepare("assert 'OPWATCH_RUNNER_TOKEN' not in os.environ; open('own', 'w')")()) == "pass"


def test_only_merged_code_changes_the_cache_that_other_runs_use(prepare):
    entry = "pathlib.Path(os.environ['XDG_CACHE_HOME'], 'entry')"
    assert status(prepare(f"{entry}.write_text('merged')", merged=True)()) == "pass"
    assert (
        status(prepare(f"assert {entry}.read_text() == 'merged'; {entry}.write_text('poison')")()) == "pass"
    )
    assert status(prepare(f"assert {entry}.read_text() == 'merged'", merged=True)()) == "pass"


def test_shared_memory_reaches_the_sandbox(prepare):
    large = Selection(Tier.LARGE, "sum/forward/float32/large-65537-rows")
    assert status(prepare("pass", selection=large, memory=2**33)()) == "pass"


def test_nothing_outlives_its_run(prepare):
    name = f"999.{uuid4().int % 10**9}"
    daemon = f"setsid sleep {name} </dev/null >/dev/null 2>&1 &"
    assert status(prepare(f"os.system('{daemon}'); time.sleep(0.3)", build=f"{daemon} sleep 0.3")()) == "pass"

    def survivors():
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                yield name.encode() in path.read_bytes()

    toy.wait_for(lambda: not any(survivors()), 30)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("os.fork(); os.fork(); held = np.ones(2**25 + 2**24); time.sleep(99)", "1024 MiB of memory"),
        ("open('large', 'wb').write(bytes(2**25)); time.sleep(99)", "20 MiB of disk"),
        ("[os.write(2, bytes(2**20)) for _ in range(300)]; time.sleep(99)", "256 MiB of output"),
        ("[os.system('sleep 99 &') for _ in range(25)]; time.sleep(99)", "20 processes"),
    ],
)
def test_using_too_much_ends_that_run_alone(prepare, statement, cause):
    runs = prepare(statement), prepare("time.sleep(1)")
    with ThreadPoolExecutor() as pool:
        greedy, modest = pool.map(lambda run: run(), runs)
    assert (greedy.ending, greedy.problem) == ("failed", f"The run used more than {cause}.")
    assert status(modest) == "pass"


def test_a_build_cannot_pass_off_a_file_of_the_runner_as_its_wheel(prepare, tmp_path):
    secret = toy.write_wheel(tmp_path / "private.whl", {})
    assert prepare("pass", build=f"ln -s {secret} $OPWATCH_WHEEL_DIR/a.whl")().ending == "failed"


@pytest.mark.parametrize(
    ("sandbox", "cause"),
    [("env", "files in reach"), ("no-such-sandbox", "no-such-sandbox"), ("bwrap --no-such-option", "option")],
)
def test_a_sandbox_that_confines_nothing_is_refused(tmp_path, sandbox, cause):
    probe(settings_in(tmp_path, sandbox="bubblewrap", python=sys.executable), "cpu")
    with pytest.raises(BadInput, match=cause):
        probe(settings_in(tmp_path, sandbox=sandbox), "cpu")
