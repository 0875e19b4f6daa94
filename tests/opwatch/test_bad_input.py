import shutil
import socket

import pytest

from tests import toy
from tests.opwatch.conftest import Installation
from tests.repos import Repo


@pytest.fixture(scope="module")
def opwatch(tmp_path_factory, migrated_home):
    folder = tmp_path_factory.mktemp("bad-input")
    repo = Repo.create(folder / "project")
    repo.commit("Start", {"toy.py": toy.source()})
    repo.commit("Next")
    installation = Installation(folder)
    shutil.copytree(migrated_home, folder / "home")
    installation.ingest_toy(repo)
    repo.commit("Not ingested yet")
    (folder / "broken.toml").write_text("\n\nkey =\n")
    return installation


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("ingets", "no command"),
        ("ingest", "required: source"),
        ("ingest {}/absent", "no such path"),
        ("ingest {}", "not a git repository"),
        ("ingest owner/name", "cannot read"),
        ("ingest {}/project --name new --branch absent", "no branch 'absent'"),
        ("ingest {}/project --name new --config {}/broken.toml", "line 3"),
        ("ingest {}/project --name a/b", "cannot be the name"),
        ("verify absent a..b", "no repository"),
        ("verify project absent..main", "no such commit"),
        ("verify project HEAD~1..HEAD", "not a change on an ingested branch"),
        ("verify project main~1..main -k absent", "absent"),
        ("verify project main~1..main --python {}/absent", "no such interpreter"),
        ("verify project main~1..main --python true", "not a Python interpreter"),
        ("runner --url http://127.0.0.1:1", "OPWATCH_RUNNER_TOKEN"),
    ],
)
def test_it_exits_2_with_one_line_and_stores_nothing(opwatch, command, cause):
    done = opwatch.run(*(word.format(opwatch.folder) for word in command.split()))

    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert cause in line
    assert opwatch.query("SELECT count(*) FROM dashboard_change") == [(2,)]
    assert opwatch.query("SELECT count(*) FROM dashboard_check") == [(0,)]


def test_a_port_in_use_is_named(opwatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = opwatch.run("serve", "--port", taken.getsockname()[1])
    assert (done.returncode, "cannot listen" in done.stderr) == (2, True)


def test_a_bad_variable_is_named(opwatch):
    done = opwatch.run("serve", OPWATCH_LEASE_SECONDS="soon")
    assert (done.returncode, "OPWATCH_LEASE_SECONDS" in done.stderr) == (2, True)


def test_a_command_starts_without_the_heavy_libraries(opwatch):
    imported = opwatch.run("ingest", opwatch.folder / "absent", PYTHONPROFILEIMPORTTIME="1").stderr.split()
    assert "django" in imported
    assert not {"numpy", "scipy", "github", "sqlalchemy", "tree_sitter"}.intersection(imported)


def test_an_argument_named_help_is_no_call_for_help(opwatch):
    done = opwatch.run("kernels", "help", "--repo", opwatch.folder)
    assert done.returncode == 2
    assert (opwatch.folder / "home" / "secret-key").exists()


def test_output_is_utf_8_in_any_locale(opwatch):
    done = opwatch.run(
        "triage", "--repo", opwatch.folder / "project", "main~1", "main", PYTHONIOENCODING="ascii"
    )
    assert (done.returncode, "·" in done.stdout) == (0, True)
