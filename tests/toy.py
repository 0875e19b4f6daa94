"""A framework of one op, for tests that start real processes."""

import os
import time
import zipfile
from pathlib import Path

CASE = "sum/forward/float32/rank-5"

# It lacks `mean`. Without `ops`, each run would list, store and compare thousands of cases that it lacks.
SETTINGS = 'adapter = "adapter.py"\nops = ["sum", "mean"]\n'

ADAPTER = """
import toy

FRAMEWORK = "toy"


def to_tensor(array, dtype, requires_grad):
    if dtype != "float32":
        raise NotImplementedError(dtype)
    return array


def to_numpy(tensor):
    return tensor


def op_sum(x, axis, keepdim):
    return toy.total(x, axis, keepdim)
"""


def source(fault="pass"):
    """`fault` is a statement, run for CASE alone, that may change `result`."""
    return f"""
import ctypes, itertools, os, pathlib, time
import numpy as np

calls = itertools.count()


def total(x, axis, keepdim):
    result = np.asarray(np.sum(x, axis, np.float64, keepdims=keepdim))
    if x.ndim == 5:
        {fault}
    return np.asarray(result, np.float32)
"""


WRONG = "result = result + 1"


def write_wheel(path: Path, files, name="toy", version="1.0", requires=(), tags=("py3-none-any",)):
    about = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = files | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
        + "".join(f"Tag: {tag}\n" for tag in tags),
        f"{about}/RECORD": "",
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in files.items():
            wheel.writestr(member, content)
    return path


def wait_for(condition, seconds=120, pause=0.1):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def is_gone(pid):
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except ProcessLookupError:
        return True
    except FileNotFoundError:
        return False
