import importlib
import pkgutil
import subprocess
import sys

import pytest

from opcheck import aliases


def test_a_name_that_left_its_module_is_the_very_same_object():
    for old, new in aliases.NAMES.items():
        assert pkgutil.resolve_name(old) is pkgutil.resolve_name(new)
        with pytest.raises(AttributeError, match="never_there"):
            importlib.import_module(old.partition(":")[0]).never_there  # noqa: B018


@pytest.mark.parametrize(
    "statement",
    ["from changes.split.paths import is_test", "from opwatch.triage.forking import in_child"],
)
def test_an_old_name_may_be_a_programs_first_import(statement):
    assert subprocess.run([sys.executable, "-c", statement], capture_output=True).stderr == b""
