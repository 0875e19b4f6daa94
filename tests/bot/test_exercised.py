"""The comment and the check run lead with whether the changed code ran."""

from bot.models import Link
from tests.dashboard.exercised.tracing import traced
from tests.dashboard.world import SUM

TOTAL = "def total(x):\n    y = x\n    if x:\n        y = 1\n"


def judged(scene, script):
    scene.runner.says = {"traces": True}
    scene.runner.hello()
    pull = scene.open(script, {"fw/ops.py": TOTAL})
    scene.settle()
    return pull


def test_it_says_how_many_cases_ran_it(scene):
    pull = judged(scene, traced(passing=[2, 3]))
    assert scene.headline(pull) == "No regression: 3 cases ran the changed code"
    assert "3 of 4 changed lines ran." in scene.comment(pull)
    assert scene.conclusions(pull.head)[-1] == "success"


def test_code_that_no_case_reached_is_named_and_is_not_green(scene):
    Link.objects.update(silent_when_clean=True)
    pull = judged(scene, traced())
    [*_, run] = scene.forge.check_runs.values()
    assert scene.headline(pull) == "Nothing broke in what ran, but no case reached `total`"
    assert (run["output"]["title"], run["conclusion"]) == (scene.headline(pull), "neutral")


def test_a_regression_is_annotated_at_the_line_that_only_failing_cases_reach(scene):
    Link.objects.update(language=Link.Language.CHINESE)
    pull = judged(scene, traced({SUM: "wrong"}, passing=[2, 3], failing=[4]))
    [*_, run] = scene.forge.check_runs.values()
    assert "只有失败的用例执行到的改动： `fw/ops.py:4`" in scene.comment(pull)
    assert [(each["path"], each["start_line"]) for each in run["output"]["annotations"]] == [("fw/ops.py", 4)]
