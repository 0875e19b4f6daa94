"""What the comment says of the full tier on the touched ops."""

from tests.dashboard.test_touched_ops import DEEP, suite


def test_a_case_of_the_full_tier_is_blamed_as_any_other(scene):
    scene.runner.script[scene.forge.repo.head] = suite()
    kernel = "def sum(tensor):\n    return tensor.dtype\n"
    pull = scene.open(suite({DEEP: "wrong"}), {"ops/sum.py": kernel})
    scene.settle()
    assert (scene.headline(pull), scene.conclusions(pull.head)[-1]) == ("Regression", "failure")
    assert scene.comment(pull).count(f"- `{DEEP}` · `cpu` · pass → wrong") == 1
    assert "Waiting" not in scene.comment(pull)
