"""A method with no declared op: all its calls run when it is touched, and its cases can be muted."""

from dashboard.models import Mute, Repository
from tests.dashboard.recorded.scripted import BASIC, FLIP, TRIL, library, start_recording
from tests.dashboard.test_admin import mute
from tests.dashboard.world import change_at

TENSOR = "class Tensor:\n  def tril(self):\n    return {}\n  def flip(self):\n    return self\n"


def test_a_touched_method_runs_all_its_calls_and_can_be_muted(world, admin_client):
    Repository.objects.update(preset="tinygrad", overrides="catch_up = 0")
    start = world.merge(files={"tinygrad/tensor.py": TENSOR.format("self")})
    start_recording(world, start)
    world.runner.work()
    head = world.merge(library({BASIC: "wrong"}), files={"tinygrad/tensor.py": TENSOR.format("-self")})
    world.runner.work()

    check = change_at(head).checks.get(tier="quick", scope="touched")
    assert (str(check), FLIP in check.touched) == (f"cpu, all calls of {TRIL}", False)
    assert (check.verdict, check.head.run.selection.basic_calls) == ("regression", False)
    mute(admin_client, world, pattern=f"{TRIL}/*")
    world.runner.work()
    assert (Mute.objects.get().pattern, world.verdicts(head)) == (f"{TRIL}/*", ["unchanged"])
