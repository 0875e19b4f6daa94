import pytest

from opcheck.core.report import Report
from runner.runner_faults import excuse


def no_module(name):
    return Report(import_error=f"Traceback\nModuleNotFoundError: No module named '{name}'")


@pytest.mark.parametrize(
    ("file", "text", "excused"),
    [
        ("setup.py", 'setup(name="toy", install_requires=["numpy", "new-lib>=2"])', True),
        ("pyproject.toml", 'dependencies = [\r\n  "New_Lib",\r\n]', True),
        ("requirements-dev.txt", "\ufeffnew_lib\r\n", True),
        ("requirements.txt", "new_library\n", False),
        ("setup.py", 'setup(name="new_lib", packages=["new_lib"])', False),
        ("README", "new_lib", False),
    ],
)
def test_a_declared_dependency_that_the_runner_lacks_is_not_the_commits_fault(tmp_path, file, text, excused):
    (tmp_path / file).write_text(text, "utf-8")
    assert bool(excuse(no_module("new_lib"), tmp_path, [])) is excused


@pytest.mark.parametrize(
    ("missing", "excused"),
    [
        ("toy/tables.py", True),
        ("toy/tables/__init__.py", True),
        ("docs/tables.png", False),
        ("toy/other.py", False),
    ],
)
def test_only_a_missing_file_that_the_error_names_excuses_it(tmp_path, missing, excused):
    assert bool(excuse(no_module("toy.tables"), tmp_path, [missing])) is excused


def test_an_installed_copy_does_not_stand_in_for_the_commit(tmp_path):
    assert excuse(Report(framework_path="/site-packages/toy.py"), tmp_path, [])
    assert not excuse(Report(framework_path=str(tmp_path / "toy.py")), tmp_path, [])
