"""Advice for a terminal, whose commands can be pasted as they stand."""

import re
import shlex
import shutil
import sysconfig
from pathlib import Path


def program(name: str) -> str:
    """After `make run` ours are in a virtual environment that is not on the PATH."""
    own = Path(sysconfig.get_path("scripts"), name)
    found = shutil.which(name)
    return name if not own.exists() or (found and own.samefile(found)) else shlex.quote(str(own))


def pasteable(advice: object) -> str:
    return re.sub(r"(?<=`)(opwatch|opcheck)(?= )", lambda name: program(name[0]), str(advice))
