import json
import os
import subprocess
import sys

import pytest
from django.core.management import call_command

from dashboard.config import PRESETS, load_config
from opcheck.core.errors import BadInput
from opwatch.environ import Environ
from opwatch.triage.options import Settings
from opwatch.triage.running import home_folder
from tests.changes.lineage.histories import RELEASE, History
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS, register

LOCKED = "void f() {\n  %sstd::lock_guard<std::mutex> guard(mutex_);\n  run();\n}\n"
BF16 = {f"{KERNELS}/gpu/relu.cu": register("relu", "GPU", "phi::dtype::bfloat16")}


@pytest.fixture
def triage(repo, capsys):
    def run(*arguments):
        call_command("triage", "--repo", str(repo.path), *map(str, arguments))
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return run


@pytest.fixture
def proposal(repo):
    repo.commit("Start", FRAMEWORK | {"core/pool.cc": LOCKED % "", "CODEOWNERS": "/core/ @owner @me\n"})
    repo.commit("Hurry", BF16 | {"core/pool.cc": LOCKED % "// "})
    return "main^", "main"


def test_it_gives_findings_labels_and_reviewers(triage, proposal):
    found = triage(*proposal, "--author", "@Me", "--parts", "--json")
    assert [(each["rule"], each["path"]) for each in found["findings"]] == [
        ("commented-out-code", "core/pool.cc"),
        ("untested-kernel", *BF16),
    ]
    assert {"op/relu", "dtype/bfloat16", "cuda"} < set(found["labels"])
    assert [each["login"] for each in found["reviewers"]] == ["owner"]
    assert "owner" in [each["login"] for part in found["parts"] for each in part["reviewers"]]
    for language in ("en", "ZH"):
        comment = triage(*proposal, "--language", language)
        assert "`core/pool.cc:2`" in comment
        assert "`owner`" in comment
        assert not {"@", "¶"} & set(comment)


def test_settings_and_a_description_are_read_as_people_save_them(repo, triage, tmp_path):
    repo.commit("Start", {".github/PULL_REQUEST_TEMPLATE.md": "### Why\n<!-- say -->\n", "a.cc": LOCKED % ""})
    repo.commit("Hurry", {"a.cc": LOCKED % "// "})
    settings, description = tmp_path / "settings.toml", tmp_path / "description.md"
    rules = "[triage.rules]\r\ncommented-out-code = false\r\nunfilled-template = true\r\n"
    settings.write_text(f'\ufeff{rules}[triage.areas]\r\nlocks = ["*.cc"]\r\n')

    def rules_for(text):
        description.write_text(text)
        found = triage("main^", "main", "--config", settings, "--description", description, "--json")
        assert "area/locks" in found["labels"]
        return [each["rule"] for each in found["findings"]]

    assert rules_for("") == ["unfilled-template"]
    assert rules_for("\ufeff### Why\r\n因为更快。\r\n") == []


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--config", b"[triage.rules]\nnone = true", "no rule 'none'"),
        ("--config", b"[", "not valid TOML"),
        ("--description", b"\xff\xfe", "not UTF-8"),
        ("--description", b"x" * (2**20 + 1), "larger than 1 MiB"),
        ("--description", None, "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(triage, tmp_path, flag, content, message):
    if content:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        triage("main", "main", flag, tmp_path / "file")


def test_lineage_comes_from_the_clone_alone(repo, triage):
    history = History(repo)
    a, b = history.add("Add a (#1)", "a"), history.add("Add b (#2)", "b")
    revert = history.undo("revert (#3)", b)
    history.undo('Revert "Add a (#1)" (#4)', a)
    reland = history.add("Add a (#5)", "a")
    backport = history.pick("Says nothing", b)

    def links(*revisions):
        return [
            (each["relation"], each["pull_request"])
            for each in triage(*revisions, "--json")["lineage"]["links"]
        ]

    assert links(f"{revert}^", revert) == [("reverts", 2)]
    assert links(f"{reland}^", reland) == [("relands", 1)]
    assert links(f"{RELEASE}^", RELEASE) == links(f"{backport}^", backport) == [("backport_of", 2)]
    assert links(f"{b}^", b) == []
    assert "It backports `#2`, which was reverted, without `#3`." in triage(f"{RELEASE}^", RELEASE)


def test_the_program_prints_the_same_without_the_servers_libraries(repo, triage, proposal, settings):
    expected = triage(*proposal)  # which also stores the names of the suite's ops

    def program(*arguments):
        command = [
            sys.executable,
            "-X",
            "importtime",
            "-m",
            "opwatch",
            "triage",
            "--repo",
            repo.path,
            *arguments,
        ]
        environment = os.environ | {
            "OPWATCH_HOME": str(settings.OPWATCH_HOME),
            "DJANGO_SETTINGS_MODULE": "others",
        }
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    done = program(*proposal)
    assert done.stdout == expected
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "opcheck.registry.paddle.inventory" in imported
    assert not imported & {"numpy", "pydantic", "celery", "django.db.models"}
    refused = program("main", "nowhere")
    assert (refused.returncode, refused.stderr.splitlines()[-1]) == (2, "opwatch: no such commit: 'nowhere'")
    assert program(*proposal, "--no-color", "--verbosity", "0").stdout == expected  # Django's own
    assert program(*proposal, "--json").returncode == 0
    unknown = program(*proposal, "--nonsense")
    assert (unknown.returncode, unknown.stderr.splitlines()[-1]) == (
        2,
        "opwatch: unrecognized arguments: --nonsense",
    )


@pytest.mark.parametrize("typed", ["", "~/elsewhere", "relative"])
def test_the_short_way_finds_the_same_home(monkeypatch, tmp_path, typed):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OPWATCH_HOME", typed)
    assert home_folder() == Environ().home


@pytest.mark.parametrize("preset", PRESETS)
def test_no_preset_sets_what_is_read_only_with_a_settings_file(preset):
    config, usual = load_config(preset, ""), Settings()
    assert (config.triage.rules, config.triage.areas) == (usual.rules, usual.areas)


def test_the_preset_reaches_the_rules(repo, triage):
    for tolerance in ("", "atol=0.5"):
        repo.commit("Test", {"test/test_a.py": f"def test_a(self):\n    self.check_output({tolerance})\n"})
    found = [
        triage("main^", "main", "--preset", each, "--json")["findings"] for each in ("paddle", "tinygrad")
    ]
    assert [len(each) for each in found] == [1, 0]
