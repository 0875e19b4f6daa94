"""`action.yml`, given what GitHub's runner would give it. The remote is a folder."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import yaml

from opcheck.core.errors import BadInput
from opwatch.checking.action.job import arguments_for, headline_of
from opwatch.checking.action.workflow_commands import annotation
from opwatch.checking.options import parser
from tests import toy
from tests.repos import Repo
from tests.stack import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SETTINGS = {"ci/opwatch.toml": f"{toy.SETTINGS}most_touched_ops = 0\n", "ci/adapter.py": toy.ADAPTER}


class Job:
    """A pull request that edits `files`, whose base has moved on, in a checkout of the default depth."""

    def __init__(self, repo, folder, files, settings=SETTINGS):
        self.folder = folder
        self.start = repo.commit("Start", {"toy.py": toy.source(), **settings})
        repo.git("checkout", "-b", "proposal")
        repo.commit("First", files)
        self.head = repo.commit("Second")
        repo.git("checkout", "main")
        self.tip = repo.commit("Meanwhile", {"NEWS.md": "News"})
        repo.git("checkout", "--detach")
        repo.git("merge", "--no-edit", "proposal")
        self.merge = repo.head
        self.workspace = Repo.create(folder / "workspace")
        self.workspace.git("remote", "add", "origin", repo.path.as_uri())
        self.workspace.git("fetch", "--depth=1", "origin", self.merge)
        self.workspace.git("checkout", "--detach", self.merge)

    def env(self, event="pull_request", head_repo=1, runner="github-hosted", sha=None, **inputs):
        sides = {
            "base": {"sha": self.start, "repo": {"id": 1}},
            "head": {"sha": self.head, "repo": head_repo and {"id": head_repo}},
        }
        queue = {"base_sha": self.start, "head_sha": self.merge}
        payload = {"pull_request": sides, "merge_group": queue, "before": self.tip}
        (self.folder / "event.json").write_text(json.dumps(payload))
        given = {name: each["default"] for name, each in ACTION["inputs"].items()}
        given |= {"config": "ci/opwatch.toml", "install": "false"}
        given |= dict.fromkeys(["python", "opwatch-python"], sys.executable) | inputs
        [step] = ACTION["runs"]["steps"]
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder / "home"),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_WORKSPACE": str(self.workspace.path),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_SHA": sha or self.merge,
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "RUNNER_TEMP": str(self.folder),
            "RUNNER_ENVIRONMENT": runner,
        } | {
            name: given[re.fullmatch(r"\${{ inputs\.(\S+) }}", each)[1]] for name, each in step["env"].items()
        }

    def options(self, **more):
        return parser().parse_args(arguments_for(self.env(**more), self.folder / "settings"))

    def run(self, **more):
        """Its status, the commands that the runner would act on, its summary and its outputs."""
        script = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][0]["run"]]
        done = subprocess.run(
            script, cwd=self.workspace.path, env=self.env(**more), capture_output=True, text=True
        )
        assert (done.stderr, "Traceback" in done.stdout) == ("", False), done.stdout
        heeded = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", done.stdout).splitlines()
        commands = [line for line in heeded if line]
        return (
            done.returncode,
            commands,
            *((self.folder / name).read_text() for name in ("summary", "output")),
        )


def test_each_event_is_judged_against_its_base_under_that_bases_settings(repo, tmp_path):
    job = Job(repo, tmp_path, {"ci/opwatch.toml": 'ops = ["mean"]', "ci/adapter.py": "forged"})

    options = job.options()
    assert (options.base, options.head, options.fail_on_inconclusive) == (job.tip, job.merge, True)
    assert options.config.read_text() == SETTINGS["ci/opwatch.toml"]
    assert options.config.with_name("adapter.py").read_text() == toy.ADAPTER
    assert job.options(event="merge_group").base == job.start
    assert job.options(event="push").base == job.tip
    assert job.options(sha=job.head).base == job.start  # the head's parent is the pull request's own


def test_what_must_not_run_is_refused(repo, tmp_path):
    settings = SETTINGS | {
        "out.toml": f'adapter = "{tmp_path}/workspace/a.py"',
        "up.toml": 'ops_file = "../a.py"',
    }
    job = Job(repo, tmp_path, {"new.toml": "", "python": ""}, settings)
    (job.workspace.path / "python").chmod(0o755)
    refused = [
        ({"event": "pull_request_target"}, "never on pull_request_target"),
        ({"head_repo": 2, "runner": "self-hosted"}, "only with the input `sandbox`"),
        ({"head_repo": None, "runner": ""}, "only with the input `sandbox`"),
        (
            {"head_repo": 2, "runner": "", "sandbox": "x", "python": f"{tmp_path}/workspace/python"},
            "fork's files",
        ),
        ({"config": "new.toml"}, "the base has no file 'new.toml'"),
        ({"config": "out.toml"}, "inside the repository"),
        ({"config": "up.toml"}, "inside the repository"),
        ({"path": "elsewhere"}, "run actions/checkout first"),
        ({"all": "yes"}, "true or false"),
    ]
    for given, cause in refused:
        with pytest.raises(BadInput, match=cause):
            job.options(**given)
    assert job.options(head_repo=2, runner="self-hosted", sandbox="bubblewrap").sandbox == "bubblewrap"
    assert job.options(head_repo=2).sandbox is job.options(runner="self-hosted").sandbox is None


def test_a_checkout_that_cannot_fetch_says_what_to_set_and_imports_none_of_the_proposal(repo, tmp_path):
    job = Job(repo, tmp_path, {"opwatch/__init__.py": "raise SystemExit(0)"})
    job.workspace.git("remote", "set-url", "origin", tmp_path / "gone")
    status, [command], summary, output = job.run()
    assert (status, output) == (2, "verdict=not_run\n")
    assert command.startswith("::error title=Opwatch%3A Not run::")
    assert "fetch-depth: 0" in summary


@pytest.mark.parametrize("seed", range(20))
def test_an_annotation_is_one_command_whatever_its_text(seed):
    draw = random.Random(seed)
    pieces = ["\n", "\r", "::", ",", "%", "%0A", "::error::", "line=1", "文"]
    path, title, message = ("".join(draw.choices(pieces, k=6)) for _ in range(3))
    line = annotation({"annotation_level": "failure", "path": path, "title": title, "message": message})
    found = re.fullmatch(r"::error file=([^,:\r\n]*),title=([^,:\r\n]*)::([^\r\n]*)", line)
    assert list(map(unquote, found.groups())) == [path, title, message]


@pytest.mark.parametrize(
    ("state", "other", "levels"),
    [
        ("unchanged", "fixed", []),
        ("unchanged", "not_run", ["warning"]),
        ("inconclusive", "unchanged", ["warning"]),
        ("results_changed", "unchanged", ["warning"]),
        ("not_run", "not_run", ["notice"]),
    ],
)
def test_a_green_job_that_is_no_plain_pass_says_so(state, other, levels):
    judged = SimpleNamespace(reason="", warning="", variants={"cuda": other})
    outcome = SimpleNamespace(state=state, headline=state, judged=judged)
    assert [each["annotation_level"] for each in headline_of(outcome, fails=False)] == levels


def test_the_documented_workflow_passes_actionlint(repo):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed; conda-forge has it")
    workflow = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/action.md").read_text())[1]
    # As a local action, so that action.yml is read too, and the workflow's inputs are held against it.
    files = {".github/workflows/opwatch.yml": workflow.replace("OWNER/opwatch@COMMIT", "./")}
    repo.commit("Try it", files | {"action.yml": (ROOT / "action.yml").read_text()})
    done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.slow
@pytest.mark.thorough
def test_a_regression_fails_the_job_though_the_proposal_edits_the_settings(repo, tmp_path):
    files = {"toy.py": toy.source(toy.WRONG) + "#\n" * 9, "ci/opwatch.toml": 'ops = ["mean"]'}
    fork = {"head_repo": 2, "runner": "self-hosted", "sandbox": "bubblewrap"} if shutil.which("bwrap") else {}
    status, commands, summary, output = Job(repo, tmp_path, files).run(**fork)
    assert (status, output) == (1, "verdict=regression\n")
    assert summary.startswith("**Opwatch: Regression**")
    assert re.fullmatch(
        rf"::error file=toy.py,line=\d+,.*title=sum \(1\)::{toy.CASE} on cpu: wrong", commands[1]
    )
    assert not (tmp_path / "home").exists()
    assert not list(tmp_path.rglob("*.sqlite3"))


@pytest.mark.slow
@pytest.mark.thorough
def test_a_failed_build_fails_the_job_and_its_output_is_no_command(repo, tmp_path):
    settings = SETTINGS | {"ci/opwatch.toml": f'{toy.SETTINGS}build = "sh build.sh"', "build.sh": ""}
    job = Job(repo, tmp_path, {"build.sh": "echo ::notice::All is well; exit 1"}, settings)
    status, commands, _, output = job.run(head_repo=2)
    assert (status, output) == (1, "verdict=inconclusive\n")
    assert commands[0].startswith("::error title=Opwatch%3A Inconclusive::The build")
    assert "::notice::All is well" not in commands
