"""What blames nobody, and is not a plain green either."""

from dataclasses import replace

import pytest

from opcheck.core.report import Report
from tests.dashboard.world import CASES, MISMATCH, SUM, done, report_of


def once(job):
    script = {} if job.selection.ids else {SUM: "wrong"}
    return done(report_of(script, job.selection.ids or CASES, job.selection.repeats))


def far_off(job):
    wrong, *others = report_of({SUM: "wrong"}).cases
    return done(Report((replace(wrong, mismatch=replace(MISMATCH, error=100 * MISMATCH.error)), *others)))


def oracle_raises(job):
    report = report_of({SUM: "skipped"}, job.selection.ids or CASES, job.selection.repeats, "opcheck failed")
    return done(report)


@pytest.mark.parametrize(
    ("base", "head", "headline", "words"),
    [
        ({}, once, "Not blamed, with a warning", SUM),
        ({SUM: "wrong"}, far_off, "Not blamed, with a warning", SUM),
        ({}, oracle_raises, "Inconclusive", "sum: not checked in 1 case. opcheck failed"),
    ],
)
def test_the_comment_names_it_and_the_check_is_not_green(scene, repo, base, head, headline, words):
    scene.runner.script[repo.head] = base
    pull = scene.open(head)
    scene.settle()
    conclusion = "action_required" if headline == "Inconclusive" else "neutral"
    assert (scene.headline(pull), scene.conclusions(pull.head)[-1]) == (headline, conclusion)
    assert words in scene.comment(pull)
