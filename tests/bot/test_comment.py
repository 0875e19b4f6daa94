from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot import tasks
from bot.models import Conversation
from bot.templatetags.github import code
from dashboard.ingest.updating import ingest
from dashboard.models import Check, Repository
from opcheck.core.report import Report
from opcheck.core.selection import Tier
from tests.bot.routes import TOKEN_USER
from tests.dashboard.world import CASES, SUM, done, report_of

pytestmark = pytest.mark.long

WRONG = {SUM: "wrong"}
HOSTILE = "@everyone closes #1 `` ` </details> <!-- [x](y)\n\n# heading | ```"


def test_a_regression_names_its_head_its_cases_and_a_way_to_see_one(scene):
    pull = scene.open(WRONG)
    scene.settle()
    first, *rest = scene.comment(pull).splitlines()
    assert first.startswith(f"**Opwatch: Regression** · `{pull.head[:12]}`")
    assert f"  - `{SUM}` · `cpu` · pass → wrong · expected 1.25, got 1.5" in rest
    assert f"`opcheck repro {SUM} --target sample --path .`" in rest[-1]
    [run] = scene.forge.check_runs.values()
    assert (run["conclusion"], [each["path"] for each in run["annotations"]]) == ("failure", ["sum.py"])


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "The reference kernels judged 3 cases of the model tier, on `A test GPU (sm_90)`."),
        ("zh", "参考 kernel 在 `A test GPU (sm_90)` 上判定了 model 档的 3 个用例。"),
    ],
)
def test_it_says_what_the_reference_kernels_judged_and_where(scene, language, line):
    def outcome(job):
        gpu = "A test GPU (sm_90)" if job.selection.tier == "model" else ""
        return done(Report(tuple(replace(case, judged_on=gpu) for case in report_of({}).cases)))

    scene.link.update(language=language)
    Repository.objects.update(overrides="model = true")
    scene.runner.tiers = tuple(Tier)
    scene.runner.hello()
    pull = scene.open(outcome)
    scene.settle()
    assert scene.comment(pull).splitlines()[2].startswith(line)


def test_a_clean_pull_request_gets_two_lines_and_nothing_is_written_twice(scene):
    pull = scene.open()
    scene.settle()
    writes = len(scene.github.writes)
    scene.forge.change(pull, "edited", title="Another title")
    scene.settle()
    scene.let_time_pass()

    assert len(scene.comment(pull).splitlines()) == 2
    assert (len(scene.github.writes), scene.silence(pull)) == (writes, "same_text")


def test_a_link_can_be_silent_on_clean_ones_but_still_takes_back_a_regression(scene):
    scene.link.update(silent_when_clean=True)
    clean, mended = scene.open(), scene.open(WRONG)
    scene.settle()
    scene.push(mended)
    scene.settle()
    assert (scene.comment(clean), scene.silence(clean), scene.conclusions(clean.head)) == (
        None,
        "clean",
        ["success"],
    )
    assert scene.headline(mended) == "No regression"


def test_a_dry_run_writes_nothing_and_shows_what_it_would(scene, client):
    scene.link.update(live=False)
    pull = scene.open(WRONG)
    scene.forge.comment(pull, "/opwatch help")
    scene.settle()
    assert (scene.github.writes, scene.silence(pull)) == ([], "dry_run")
    assert "<strong>Opwatch: Regression</strong>" in client.get("/r/project/pull/1/", follow=True).text


def test_chinese(scene):
    scene.link.update(language="zh")
    pull = scene.open(WRONG)
    scene.forge.comment(pull, "/opwatch 重跑")
    scene.settle()
    assert scene.headline(pull) == "发现回归"
    assert "期望 1.25，实际 1.5" in scene.comment(pull)
    assert scene.answers(pull)[0].startswith("无法识别 `/opwatch 重跑`")


def test_a_huge_pull_request_shows_its_parts(scene):
    pull = scene.open(files={f"folder{n % 2}/file{n}.py": f"value{n} = {n}\n" for n in range(30)})
    scene.settle()
    assert "It can be reviewed in [" in scene.comment(pull)
    assert "\n2. `" in scene.comment(pull)


def test_a_deleted_comment_comes_back_once(scene):
    pull = scene.open()
    scene.settle()
    scene.forge.comments.clear()
    scene.forge.change(pull, "edited")
    scene.settle()
    assert scene.headline(pull) == "No regression"


def test_a_token_writes_commit_statuses(scene, settings):
    settings.OPWATCH_GITHUB_APP_ID, settings.OPWATCH_GITHUB_TOKEN, scene.author = "", "user-token", TOKEN_USER
    pull = scene.open(WRONG)
    scene.settle()
    assert scene.headline(pull) == "Regression"
    assert scene.forge.statuses == [(pull.head, "pending"), (pull.head, "failure")]


def test_a_merged_pull_request_that_broke_an_op_is_told(scene):
    scene.link.update(silent_when_clean=True)
    pull = scene.open()
    scene.settle()
    scene.forge.repo.commit("Meanwhile", {"other.py": "x = 1\n"})
    scene.forge.merge(pull)
    scene.runner.script[pull.merge_sha] = WRONG
    scene.settle()
    assert scene.headline(pull) == "Regression after the merge"
    assert pull.merge_sha[:12] in scene.comment(pull)


@pytest.mark.parametrize("where", ["later", "release", "while open"])
def test_a_commit_that_only_bears_its_number_is_not_its_fault(scene, repo, where):
    repo.git("branch", "release")
    ingest(scene.link.repository, "release")
    pull = scene.open()
    if where != "while open":
        scene.forge.merge(pull)
    scene.settle()
    branch = "release" if where == "release" else "main"
    repo.git("checkout", branch)
    scene.runner.script[repo.commit("Something like it (#1)", {"other.py": ""})] = WRONG
    ingest(scene.link.repository, branch)
    scene.settle()
    assert Check.objects.filter(verdict="regression").exists()
    assert scene.headline(pull) in (None, "No regression")


def test_a_pull_request_that_touches_nothing_checked_can_be_left_unrun(scene, repo):
    repo.commit("Become Paddle", {"python/paddle/__init__.py": "", "paddle/phi/kernels/CMakeLists.txt": ""})
    Repository.objects.update(
        preset="paddle", overrides="import_from = '.'\nonly_touching = true\ncatch_up = 0"
    )
    pull = scene.open(files={"README.md": "Words\n"})
    scene.settle()
    assert (scene.runner.jobs, scene.silence(pull), scene.conclusions(pull.head)) == (
        [],
        "not_run",
        ["skipped"],
    )
    assert Conversation.objects.get().pull.current.not_run == "untouched"


def outside_code(markdown):
    blocks = MarkdownIt().enable("table").parse(markdown)
    return [
        (each.type, each.content)
        for block in blocks
        for each in block.children or [block]
        if each.type != "code_inline"
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_what_a_framework_or_a_person_wrote_stays_inside_code_spans(scene, language):
    scene.link.update(language=language)
    line = HOSTILE.replace("\n", "\r")
    pull = scene.open(
        lambda job: done(report_of({SUM: "error"}, CASES, job.selection.repeats, line)), title=HOSTILE
    )
    unimportable = scene.open(HOSTILE.replace("\n", " "))
    scene.forge.comment(pull, "/opwatch @everyone closes #1")
    scene.settle()
    for text in (scene.comment(pull), scene.comment(unimportable), *scene.answers(pull)):
        assert "heading" in text or "@everyone" in text
        assert not any(
            word in content for _, content in outside_code(text) for word in ("@", "#1", "heading")
        )


@given(st.text() | st.text("`@#<>&|\\ \n\r*a"))
def test_any_text_is_exactly_one_code_span(text):
    assert outside_code(f"a {code(text)} b {code(text)} c") == outside_code("a `x` b `x` c")


def test_a_verdict_that_was_inferred_from_a_batch_says_so(scene):
    pull = scene.open()
    scene.settle()
    Check.objects.update(inferred_from=16, reason="The page's longer sentence.")
    scene.forge.change(pull, "edited")
    scene.deliver()
    assert "`cpu`: inferred from a batch of 16 changes in which no case moved." in scene.comment(pull)
    assert "longer sentence" not in scene.comment(pull)


def test_a_backport_of_a_regression_without_its_fix_is_told_and_waits_for_its_author(scene, repo):
    repo.git("branch", "release")
    scene.runner.script[repo.commit("Speed up sum (#70)", {"sum.py": "fast = 1\n"})] = WRONG
    repo.commit("Mend sum (#71)", {"sum.py": "fast = 2\n"})
    for branch in ("release", "main"):
        ingest(scene.link.repository, branch)
    scene.runner.work()
    pull = scene.open(
        files={"sum.py": "fast = 1\n"}, title="[Cherry-pick] Speed up sum (#70)", base="release"
    )
    scene.settle()
    assert "**It backports `#70`, which regressed, without `#71`.**" in scene.comment(pull)
    assert "waits for the author" in scene.comment(pull)

    for _ in range(2):
        tasks.poll_all()
    repo.git("checkout", "release")
    repo.commit("Mend sum (#71) (#72)", {"sum.py": "fast = 2\n"})
    ingest(scene.link.repository, "release")
    tasks.poll_all()
    assert "without `#71`" not in scene.comment(pull)
