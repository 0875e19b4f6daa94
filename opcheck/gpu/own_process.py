"""For starting another process on this very opcheck, whether it is installed or a checkout."""

import os
from pathlib import Path


def own_import_path() -> str:
    return os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2]))))
