"""What `opwatch init` says where it cannot go on, and what it does with files that are there."""

import re

import pytest

from opcheck.core.errors import BadInput
from opwatch.starter.packages import find_packages
from tests.starter.frameworks import ONE_OP

OPS = "def exp(x): ...\ndef log(x): ...\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"fw/__init__.py": OPS, "tests/__init__.py": OPS + ONE_OP, "setup.py": ONE_OP}, ("fw", ".")),
        ({"python/fw/__init__.py": "", "python/fw/sub/ops.py": OPS, "a/__init__.py": ""}, ("fw", "python")),
        ({"fw.py": OPS, "helper.py": ONE_OP, "examples/demo.py": OPS + ONE_OP}, ("fw", ".")),
        (
            {"a/__init__.py": OPS, "my_fw/__init__.py": ONE_OP, "setup.cfg": "\ufeffname = My-FW\r\n"},
            ("my_fw", "."),
        ),
        ({"fw/ops.py": OPS, "setup.py": "setup(name='fw')"}, ("fw", ".")),
        ({"fw/src/fw/__init__.py": OPS, "pyproject.toml": 'name = "fw"'}, ("fw", "fw/src")),
        ({"源码/框架/__init__.py": OPS, "my-scripts/__init__.py": OPS + ONE_OP}, ("框架", "源码")),
    ],
)
def test_the_package_is_found(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    first = find_packages(tmp_path, list(files))[0]
    assert (first.name, first.folder) == expected


def test_a_missing_dependency_is_named_and_nothing_is_written(repo, init):
    repo.commit("Start", {"fw.py": f"import absent_library\n{ONE_OP}"})
    done = init()
    assert (done.status, repo.git("status", "--short")) == (1, "")
    assert "`fw` needs `absent_library`, which the interpreter lacks" in done.out


def test_a_package_that_only_the_interpreter_has_is_not_taken_for_the_clones(repo, init):
    repo.commit("Start", {"fw.py": ONE_OP})
    (repo.path / "opwatch_adapter.py").write_text('FRAMEWORK = "numpy"\nto_tensor = to_numpy = print\n')
    done = init()
    assert (done.status, "`numpy` is not where the settings look" in done.out) == (1, True)


def test_a_build_is_asked_for_even_where_ignored_files_would_do(repo, init):
    makefile = "fw/_made.py: fw/ops.in\n\tcp $< $@\n"
    files = {"fw/__init__.py": "from ._made import neg", "fw/ops.in": ONE_OP, "fw/_made.py": ONE_OP}
    repo.commit("Start", files | {"Makefile": makefile, ".gitignore": "_made.py"})
    refused = init()
    assert (refused.status, "needs `fw._made`" in refused.out) == (1, True)
    assert "The build failed with status 7" in init("--build 'exit 7'").out

    assert init(re.search(r"`\S*opwatch init (.*?)`", refused.out)[1]).status == 0
    assert 'build = "make"' in (repo.path / "opwatch.toml").read_text()


def test_files_that_are_there_are_tried_and_never_lost(repo, init):
    repo.commit("Start", {"fw.py": ONE_OP})
    adapter, settings = repo.path / "opwatch_adapter.py", repo.path / "opwatch.toml"
    own = 'FRAMEWORK = "fw"\nto_tensor = to_numpy = print\n\ndef op_neg(x):\n    return mistake\n'
    adapter.write_text(own)

    for _ in ("without settings", "with them"):
        done = init()
        assert (done.status, "no case works" in done.out, "NameError" in done.out) == (1, True, True)
        assert (adapter.read_text(), settings.exists()) == (own, True)
    with pytest.raises(BadInput, match="--build would have no effect"):
        init("--build make")

    (repo.path / "opwatch_adapter.py.old").write_text("older")
    assert "kept the old one as opwatch_adapter.py.old1" in init("--force").out
    assert [adapter.with_suffix(each).read_text() for each in (".py.old", ".py.old1")] == ["older", own]


def test_a_preset_that_needs_a_wheel_is_told_so_and_gets_no_adapter(repo, init):
    repo.commit("Start", {"python/paddle/__init__.py": ONE_OP})
    done = init()
    assert (done.status, "`wheel`" in done.out, repo.git("status", "--short")) == (1, True, "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--package 'a b'", "not a name"),
        ("--to-tensor 'make('", "not a Python expression"),
        ("--python /no/such/python", "no such interpreter"),
        (".git", "no working files"),
    ],
)
def test_bad_input_is_refused(repo, init, arguments, cause):
    repo.commit("Start", {"fw.py": ONE_OP})
    with pytest.raises(BadInput, match=cause):
        init(arguments)
