"""From a library's docstrings to a blame and its script, on a real runner."""

import subprocess
import sys

from dashboard import tasks
from dashboard.judging import requests
from dashboard.models import Recording, Repository
from opcheck.core.selection import Selection
from tests.dashboard.blame.real import attach, use_the_toy
from tests.dashboard.world import change_at

ADAPTER = """
import toy

FRAMEWORK = "toy"
RECORD = ("toy",)


def to_tensor(array, dtype, requires_grad):
    if requires_grad or dtype not in ("float32", "float64"):
        raise NotImplementedError(dtype)
    return array


def to_numpy(tensor):
    return tensor
"""
FUNCTION = '''
def {name}(x):
    """
    >>> toy.{name}(np.array([0.5, -1.5, 2.0], "float32"))
    """
    return {body}
'''


def library(**bodies):
    functions = (FUNCTION.format(name=name, body=body) for name, body in bodies.items())
    return {"toy.py": "import os\nimport numpy as np\n" + "".join(functions)}


def test_a_crash_is_blamed_a_formula_is_shown_and_a_new_api_is_tried(world, live_server, tmp_path, client):
    use_the_toy(world, 'record = true\nops = ["sum"]')
    Repository.objects.update(adapter=ADAPTER)
    world.merge(files=library(double="x + x", negate="-x"))
    host = attach("real", live_server, tmp_path)
    host._processes_per_run = 1
    tasks.fetch_watched()
    host.work()
    assert Recording.objects.get().apis == ["toy.double", "toy.negate"]

    crash = "os._exit(3) if x.dtype == 'float32' else -x"
    change = change_at(world.merge(files=library(double="x * 3", negate=crash, halve="x / 2")))
    [check] = requests.check_change(change, Selection())
    host.work()

    blamed = "toy.negate/forward/float32/basic"
    moves = {row.case_id: (row.move, row.after) for row in check.moves.all()}
    assert moves.pop(blamed) == ("regressed", "crash")
    assert moves["toy.double/forward/float64/basic"] == ("results_changed", "pass")
    assert {id.partition("/")[0] for id in moves} == {"toy.double"}
    [new] = client.get(f"/api/v1/checks/{check.pk}").json()["new_apis"]
    assert (new["name"], new["working"] > 5, new["failing"]) == ("toy.halve", True, [])
    assert f"{blamed} --target ADAPTER.py --calls calls.jsonl" in client.get(change.get_absolute_url()).text

    script = client.get("/r/project/case/repro.py", {"id": blamed}).text
    assert subprocess.run([sys.executable, "-c", script], cwd=world.repo.path, check=False).returncode == 3
