from bot.models import Link
from dashboard.models import Change
from dashboard.signals import change_judged
from tests.dashboard.world import CASES


def test_a_dtype_that_now_works_is_worth_a_comment(scene):
    Link.objects.update(silent_when_clean=True)
    scene.runner.script[scene.forge.repo.head] = {CASES[1]: "unsupported"}
    pull = scene.open({})
    scene.settle()
    assert "**Adds** `bfloat16` to `sum` on `cpu`." in scene.comment(pull)

    Link.objects.update(language="zh")
    change_judged.send(Change, change=Change.objects.get(head__sha=pull.head))
    assert "`sum` 在 `cpu` 上**新增支持** `bfloat16`。" in scene.comment(pull)
