import pytest

from bot.models import Link
from dashboard.models import Repository
from tests.dashboard.blame.test_memory_cap import CAPPED, MEAN, runs_out
from tests.dashboard.world import SUM


@pytest.mark.parametrize(
    ("base", "conclusion", "english", "chinese"),
    [
        (
            {},
            "failure",
            "cap of 1.5 GiB (`memory_gb`), and its baseline stays under",
            "基线在同一上限下并未超出",
        ),
        (
            runs_out(MEAN),
            "action_required",
            "its baseline passes the cap of 1.5 GiB",
            "基线同样超出了 1.5 GiB",
        ),
    ],
)
def test_the_comment_says_how_the_baseline_did_under_the_cap(scene, repo, base, conclusion, english, chinese):
    Repository.objects.update(overrides=CAPPED)
    scene.runner.script[repo.head] = base
    first = scene.open(runs_out(SUM))
    scene.settle()
    Link.objects.update(language="zh")
    second = scene.open(runs_out(SUM))
    scene.settle()

    assert scene.conclusions(first.head)[-1] == conclusion
    assert english in scene.comment(first)
    assert chinese in scene.comment(second)
    assert [scene.comment(each).count("memory_gb") for each in (first, second)] == [1, 1]
