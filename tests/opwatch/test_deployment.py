"""The deployment's files. No image is built: test_stack.py runs their commands."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from runner.settings import RunnerSettings
from tests.stack import ROOT, services, write_env

SECRET = ("PASSWORD", "TOKEN", "SECRET")


def compose():
    for command in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(command[0])
            and subprocess.run([*command, "version"], capture_output=True).returncode == 0
        ):
            return command
    return pytest.skip("Docker Compose is not installed")


def test_compose_accepts_the_file_only_with_secrets(tmp_path):
    for name in ("docker-compose.yml", "Dockerfile"):
        shutil.copy(ROOT / name, tmp_path)
    command = [*compose(), "--profile", "cuda", "--profile", "rocm", "config", "--services"]
    (tmp_path / ".env").touch()
    assert "deploy/new-env.sh" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    (tmp_path / ".env").unlink()
    described = services(write_env(tmp_path))
    assert set(subprocess.check_output(command, cwd=tmp_path, text=True).split()) == set(described)


def test_each_installation_gets_secrets_of_its_own_and_keeps_them(tmp_path):
    found = []
    for folder in (tmp_path / "one", tmp_path / "other"):
        folder.mkdir()
        found += [value for name, value in write_env(folder).items() if name.endswith(SECRET)]
    assert len(set(found)) == len(found) == 14
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    with pytest.raises(subprocess.CalledProcessError):
        write_env(folder)
    assert found[-1] in (folder / ".env").read_text()


def test_a_runner_is_given_only_its_token_and_no_way_to_the_stores(tmp_path):
    variables = write_env(tmp_path)
    described = services(variables)
    for name in ("runner", "runner-cuda", "runner-rocm"):
        runner = described[name]
        held = [key for key, value in variables.items() if key.endswith(SECRET) and value in str(runner)]
        assert ([key.partition("_")[2] for key in held], runner.get("env_file")) == (["RUNNER_TOKEN"], None)
        near = {key for key, each in described.items() if set(each["networks"]) & set(runner["networks"])}
        assert {key for key in near if not key.startswith("runner")} == {"web", "wake-broker"}


def test_a_runner_takes_its_settings_from_the_env_file_or_else_its_defaults(tmp_path, monkeypatch):
    chosen = {"OPWATCH_RUNNER_JOBS": "7", "OPWATCH_RUNNER_READABLE": '["/opt/driver"]'}
    runner = services(write_env(tmp_path) | chosen)["runner"]
    for name, value in runner["environment"].items():
        assert name.removeprefix("OPWATCH_RUNNER_").lower() in RunnerSettings.model_fields
        monkeypatch.setenv(name, value)
    settings = RunnerSettings()
    assert (settings.jobs, settings.readable, settings.keep_days) == (7, [Path("/opt/driver")], 30)


def test_no_service_runs_as_root_or_without_a_health_check(tmp_path):
    stages = dict(re.findall(r" AS (\w+)\n(.*?)(?=\nFROM |\Z)", (ROOT / "Dockerfile").read_text(), re.S))
    for name, service in services(write_env(tmp_path)).items():
        assert service.get("user") or "USER opwatch" in stages[service["build"]["target"]]
        assert "healthcheck" in service or name == "prepare"


def test_starting_again_does_not_undo_a_revocation(opwatch):
    token = "opw_" + "a" * 40
    first = opwatch.run("prepare", OPWATCH_BUNDLED_RUNNERS=f"bundled={token}")
    assert (opwatch.folder / "home" / "admin-password").read_text() not in first.stdout + first.stderr
    assert opwatch.query("SELECT name, length(token_digest) FROM dashboard_runner") == [("bundled", 64)]
    opwatch.query("UPDATE dashboard_runner SET token_digest = ''")
    assert opwatch.run("prepare", OPWATCH_BUNDLED_RUNNERS=f"bundled={token}").returncode == 0
    assert opwatch.query("SELECT token_digest FROM dashboard_runner") == [("",)]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("OPWATCH_DATABASE_URL", "postgres://a:hunter2/x@127.0.0.1:1/b", "%-escapes"),
        ("OPWATCH_DATABASE_URL", "postgres://a:hunter2@127.0.0.1:1/b", "cannot use the database"),
        ("OPWATCH_BROKER_URL", "amqp://a:hunter2@127.0.0.1:1", "redis://"),
        ("OPWATCH_BUNDLED_RUNNERS", "one=hunter2", "32 characters"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(opwatch, variable, value, cause):
    done = opwatch.run("prepare", **{variable: value})
    [line] = done.stderr.splitlines()
    assert (done.returncode, cause in line, "hunter2" in line) == (2, True, False)
