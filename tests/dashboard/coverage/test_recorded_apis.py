from dashboard.coverage.assessing import assessment_of
from dashboard.coverage.card import card_of
from tests.dashboard.recorded.scripted import TRIL, library, start_recording
from tests.dashboard.recorded.test_recordings import new_apis
from tests.dashboard.world import change_at

NAMES = ("tril", "flip", "newton", "added")
METHODS = "class Tensor:\n" + "".join(f"  def {name}(self): ...\n" for name in NAMES)


def test_an_undeclared_method_is_checked_once_its_recorded_cases_have_run(client, world):
    start_recording(world, world.repo.head)
    world.runner.work()
    new = new_apis({"lib.Tensor.added/forward/float32/basic": "pass"}, "lib.Tensor.added")
    change = change_at(world.merge(library(new=new), files={"lib/tensor.py": METHODS}))

    card = card_of(assessment_of(change))
    assert (card.checked, card.unchecked) == ({"flip": [], "tril": []}, ["added", "newton"])
    world.runner.work()  # which reports no case of `flip`
    card = card_of(assessment_of(change))
    assert (card.checked, card.unchecked) == ({"added": ["cpu"], "tril": ["cpu"]}, ["flip", "newton"])
    assert f"<code>{TRIL}</code>" in client.get("/r/project/ops/tril/").text
