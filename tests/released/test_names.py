"""Every released name imports from its old path, and takes its old arguments."""

import importlib
import inspect
import operator
import os
import subprocess
import sys

import pytest

from opcheck import aliases
from tests.opcheck.test_gpu_adapters import PADDLE
from tests.released.record import read

# An adapter runs beside its framework, and tests/opcheck/test_entries.py holds its names.
RELEASED = {
    module: names for module, names in read("names").items() if not module.startswith("opcheck.targets.")
}


def complaints(module):
    for name, form in RELEASED[module].items():
        try:
            found = operator.attrgetter(name)(importlib.import_module(module))
        except (AttributeError, ImportError) as error:
            yield f"{module}: {name}: {error}"
            continue
        if form:
            positional, keywords = form
            signature = inspect.signature(found)
            try:
                bound = signature.bind(*positional, **{each: each for each in keywords}).arguments
            except TypeError as error:
                yield f"{module}: {name}: {error}"
            else:
                if any(bound.get(each) != each for each in positional):
                    yield f"{module}: {name} takes {signature}, and took {positional}"


@pytest.mark.parametrize("package", sorted({module.partition(".")[0] for module in RELEASED}))
def test_a_program_written_against_the_release_still_finds_everything(package):
    importlib.import_module("opwatch.urls")  # the API takes no router once its routes are read
    modules = [module for module in RELEASED if module.partition(".")[0] == package]
    assert [each for module in modules for each in complaints(module)] == []


def test_an_old_path_gives_the_very_same_module():
    for old in (*aliases.MODULES, "opcheck.large.slabs"):
        assert importlib.import_module(old) is importlib.import_module(aliases.present_path(old))
        assert importlib.import_module(old).__name__ != old


def test_a_target_that_is_imported_beside_its_framework_still_has_its_ops():
    code = "from opcheck.targets.paddle import op_matmul; import numpy as np\n"
    code += "print(op_matmul(*[np.eye(2, dtype=np.float32)] * 2).sum())"
    env = {**os.environ, "PYTHONPATH": str(PADDLE.paths[0])}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "2.0\n"
