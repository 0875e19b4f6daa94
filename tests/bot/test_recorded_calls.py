"""What the comment and the check run say of recorded calls."""

from bot.models import Link
from dashboard.models import Change
from dashboard.signals import change_judged
from tests.dashboard.recorded.scripted import TRIL, library, start_recording
from tests.dashboard.recorded.test_recordings import new_apis


def test_changed_results_and_new_apis_get_a_line_and_no_green(scene):
    Link.objects.update(silent_when_clean=True)
    start_recording(scene, scene.forge.repo.head)
    scene.runner.work()
    added = new_apis({"lib.added/forward/float32/basic": "wrong"}, "lib.added")
    pull = scene.open(library(value=lambda: 1.25, new=added))
    scene.settle()
    assert (scene.headline(pull), scene.conclusions(pull.head)[-1]) == ("Results changed", "neutral")
    assert f"`{TRIL}` by about 25%" in scene.comment(pull)
    assert "`lib.added` (0 of 1 cases work, 1 fails)" in scene.comment(pull)

    Link.objects.update(language="zh")
    change_judged.send(Change, change=Change.objects.get(head__sha=pull.head))
    assert scene.headline(pull) == "计算结果有变化"
    assert f"`{TRIL}` 相对变化约 0.25" in scene.comment(pull)
    assert "`lib.added` （1 个用例中 0 个正常，1 个失败）" in scene.comment(pull)
