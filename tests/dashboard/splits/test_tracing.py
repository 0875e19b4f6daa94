import itertools

import pytest
from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.publishing.wording import tidy
from dashboard.ingest.updating import ingest
from dashboard.judging.bisecting import narrow
from dashboard.models import Attempt, Run
from dashboard.splits.failures import shows_failed_import, shows_fault
from dashboard.splits.models import Trace
from dashboard.splits.outcomes import culprits_of
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.verdict import Move, MovedCase
from tests.dashboard.splits.stacked import MEAN, SUM, merged, watched
from tests.dashboard.world import change_at

BROKEN = "ImportError: cannot import name 'helper'"


@pytest.fixture
def world(repo):
    return watched(repo, split="most_steps = 0")


def traced(world, change, rule):
    world.runner.rule = rule
    world.runner.work()
    change.refresh_from_db()
    assert change.verdict == "regression"
    return [(each.first.number, each.last.number, each.ops) for each in culprits_of(change)]


def test_a_regression_is_traced_by_halves_and_the_pages_show_the_part(world, client):
    change = merged(world, 9)
    assert traced(world, change, lambda paths: {SUM: "wrong"} if "f3.txt" in paths else {}) == [
        (3, 3, ["sum"])
    ]
    own = Run.objects.filter(split_traces=change.pk)
    assert (own.filter(confirming=False).count(), own.filter(confirming=True).count()) == (3, 2)
    assert not Run.objects.filter(split_traces=change.pk, checks__isnull=False).exists()

    split = change.split.get_absolute_url()
    for url in (change.get_absolute_url(), split, f"{split}3/"):
        assert "Part 3 of 9 breaks <code>sum</code>" in client.get(url).text
    assert " breaks " not in client.get(f"{split}4/").text
    [culprit] = client.get(f"/api/v1/changes/{change.pk}/split").json()["culprits"]
    assert culprit == {"first": 3, "last": 3, "ops": ["sum"], "cases": [SUM], "pull_requests": []}

    for language, words in (("en", "**Part 3 of 9 breaks `sum`**"), ("zh", "第 3 部分导致 `sum` 出错")):
        said = tidy(render_to_string(f"bot/{language}/culprits.md", {"s": {"change": change}, "most": 10}))
        assert (words in said, said.endswith("+line 3\n```")) == (True, True)

    step = own.filter(confirming=False).first().commit.sha
    assert client.get(f"/r/project/changes/{step}/").status_code == 404
    assert world.repository.changes.count() == 2


@pytest.mark.thorough
def test_two_faults_get_a_part_each_and_steps_that_cannot_run_share_the_blame(world):
    def rule(paths):
        if "f4.txt" in paths and "f5.txt" not in paths:
            return BROKEN
        return {case: "wrong" for case, path in ((SUM, "f2.txt"), (MEAN, "f5.txt")) if path in paths}

    assert traced(world, merged(world, 6), rule) == [(2, 2, ["sum"]), (4, 5, ["mean"])]


def test_a_case_that_fails_by_chance_at_a_step_blames_no_part(world, client):
    chances = itertools.chain([{SUM: "wrong"}], itertools.repeat({}))

    def rule(paths):
        return {SUM: "wrong"} if "f3.txt" in paths else next(chances) if "f2.txt" in paths else {}

    change = merged(world, 3)
    assert traced(world, change, rule) == []
    assert "did not bear out" in client.get(change.split.get_absolute_url()).text


@pytest.mark.thorough
def test_a_failed_import_is_traced_past_a_step_that_fails_to_import_for_another_reason(world):
    def rule(paths):
        if "f4.txt" in paths:
            return f"SyntaxError in /runs/{len(paths)}/source/f4.py"
        return BROKEN if "f2.txt" in paths and "f3.txt" not in paths else {}

    assert traced(world, merged(world, 5), rule) == [(4, 4, [])]


@pytest.mark.thorough
def test_nothing_is_named_where_no_step_can_run(world):
    by_count = {1: {}, 2: BROKEN, 3: {SUM: "wrong"}}
    assert traced(world, merged(world, 2), lambda paths: by_count[len(paths)]) == []
    assert "steps cannot run" in Trace.objects.get().reason


@pytest.mark.thorough
def test_in_a_bundle_the_pull_request_is_named(world, repo, client):
    repo.git("checkout", "-b", "release")
    for number in (71, 72, 73):
        repo.commit(f"Work (#{number})", {f"pull{number}.txt": "x\n"})
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "release", "-m", "Merge pull request #5 from a/release")
    ingest(world.repository, "main")
    change = change_at(repo.head)
    traced(world, change, lambda paths: {SUM: "error"} if "pull72.txt" in paths else {})
    page = client.get(change.get_absolute_url()).text
    assert "Part 2 of 3 (bundled pull request #72) breaks <code>sum</code>" in page


@pytest.mark.thorough
def test_a_framework_that_comes_as_wheels_has_no_steps_to_run(repo):
    world = watched(repo, 'wheel = "/wheels/{sha}.whl"')
    assert traced(world, merged(world, 2), lambda paths: {SUM: "wrong"} if "f2.txt" in paths else {}) == []
    assert "a step has none" in Trace.objects.get().reason
    assert not Attempt.objects.filter(run__checks=None).exists()


def result(status, message="", id=SUM):
    return CaseResult(id, Status(status), message)


@pytest.mark.parametrize(
    ("at_head", "at_step", "shown"),
    [
        (result("wrong"), [result("pass")], False),
        (result("wrong"), [result("pass"), result("error", id=MEAN)], False),
        (result("wrong"), [result("wrong"), result("pass", id=MEAN)], True),
        (result("wrong"), [result("wrong"), result("wrong", id=MEAN)], None),
        (result("wrong"), [result("error")], None),
        (result("wrong"), [result("skipped")], None),
        (result("wrong"), [], None),
        (
            result("error", "at /a/1.py\nKeyError: 0x1f"),
            [result("error", "at /b/2.py\nKeyError: 0x2e")],
            True,
        ),
        (result("error", "KeyError: axis"), [result("error", "NameError: helper")], None),
    ],
)
def test_a_step_shows_the_fault_only_if_it_fails_as_the_head_does(at_head, at_step, shown):
    case = MovedCase(Move.REGRESSED, result("pass"), at_head)
    assert shows_fault(case, result("pass", id=MEAN), Report(tuple(at_step))) is shown


def test_a_step_without_a_report_cannot_tell_of_the_import():
    assert shows_failed_import(BROKEN, Report()) is None


@settings(max_examples=40)
@given(st.data(), st.integers(1, 300))
def test_halving_brackets_the_fault_and_is_logarithmic_but_for_steps_that_cannot_tell(data, count):
    fault, mute, tried = data.draw(st.integers(1, count)), data.draw(st.sets(st.integers(1, count))), []

    def fails(step):
        tried.append(step)
        return None if step in mute else step >= fault

    good, bad = narrow(0, count, fails)
    assert good < fault <= bad
    assert mute.issuperset(range(good + 1, bad))
    assert len(set(tried) - mute) <= (count - 1).bit_length()
