"""All tests that need a GPU, then the benchmark: `python -m tests.gpu [options of opcheck bench]`."""

import os
import sys
from pathlib import Path

import pytest

from opcheck import cli
from tests.gpu.hardware import find_gpu

backend, reason = find_gpu()
if not backend:
    print(reason, file=sys.stderr)
    sys.exit(2)

here = Path(__file__).parent
# The project's own pytest settings and plugins would bring in Django.
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
settings = ["-c", os.devnull, f"--rootdir={here.parents[1]}", f"--confcutdir={here}", "-o", "markers=gpu"]
tested = pytest.main([*settings, "-m", "gpu", "-ra", str(here)])
benched = cli.main(["bench", "--device", backend, *sys.argv[1:]])
sys.exit(int(tested) or benched)
