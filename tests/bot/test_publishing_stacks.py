"""`/opwatch split publish`."""

import itertools
from types import SimpleNamespace
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from bot import manifest
from bot.commands import publish as command
from bot.commands.command import Call, Outcome
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Conversation, Order, Write
from bot.stacks import pushing
from bot.stacks.matching import Likeness, match
from bot.stacks.publishing import NotPublished, publish
from changes.git import Git
from dashboard.models import Change, PullRequest, Repository
from dashboard.splits.commits import StackCommits
from tests.bot.forge import MAINTAINER, REVIEWER, STRANGER, Pull
from tests.bot.pushed_branches import branches, follow_branches
from tests.bot.routes import BOT

MAY_PUSH = manifest.PERMISSIONS | {"contents": "write"}


@pytest.fixture
def conversation(link, github):
    link.update(publishes_stacks=True)
    github.forge.permissions, github.checks_per_route = MAY_PUSH, 2
    github.forge.pulls[1] = Pull(1, "A proposal", MAINTAINER, "a" * 40, updated_at=github.forge.now())
    pull = PullRequest.objects.create(
        repository=link.repository, number=1, author=MAINTAINER, base_branch="main"
    )
    return Conversation.objects.create(link=link, number=1, pull=pull, holder=uuid4())


@pytest.fixture
def published(conversation, github, repo, tmp_path):
    """Publishes a part for each letter, and gives the open drafts' numbers by title, from the bottom up."""
    base = repo.commit("Start")
    git = Git.open(repo.clone(tmp_path / "scratch").path)

    def run(letters):
        stream = "".join(
            f"commit refs/heads/{letters}\nmark :{place}\ncommitter A <a@example.com> 1 +0000\n"
            f"data 1\n{letter}\nfrom {f':{place - 1}' if place > 1 else base}\n"
            f"M 644 inline {letter}\ndata 0\n\nget-mark :{place}\n"
            for place, letter in enumerate(letters, 1)
        )
        commits = [
            SimpleNamespace(
                sha=sha, part=SimpleNamespace(key=each, title=each, files=[{"path": each}], reason="@all")
            )
            for sha, each in zip(
                git.words("fast-import", "--force", stdin=stream.encode()), letters, strict=True
            )
        ]
        Write.objects.all().delete()
        publish(
            conversation, conversation.pull, GitHub(conversation.link), StackCommits(git, base, 1, commits)
        )
        chain = chain_of(github.forge)
        assert [each.head for each in chain] == [each.sha for each in commits]
        assert set(branches(github.forge)) == {"main", *(each.branch for each in chain)}
        return {each.title.partition(" ")[2]: each.number for each in chain}

    return run


def chain_of(forge):
    """The bot's open pull requests: drafts, each based on the one before and listing them all."""
    ours = sorted(
        (e for e in forge.pulls.values() if (e.user, e.state) == (BOT, "open")), key=lambda e: e.title
    )
    assert [each.base for each in ours] == ["main", *(each.branch for each in ours)][:-1]
    for each in ours:
        assert (each.draft, each.branch.startswith("opwatch/split/1/"), MAINTAINER in each.body) == (
            True,
        ) * 3
        assert all(f"\n{place}. #{other.number} " in each.body for place, other in enumerate(ours, 1))
    return ours


def test_each_part_keeps_its_pull_request_when_the_stack_is_reordered_or_shrinks(published, github):
    assert published("abc") == {"a": 2, "b": 3, "c": 4}
    writes = len(github.writes)
    assert (published("abc"), len(github.writes)) == ({"a": 2, "b": 3, "c": 4}, writes)
    assert published("ca") == {"c": 4, "a": 2}
    assert (github.forge.pulls[3].state, [e for e in github.forge.pulls.values() if e.merged_at]) == (
        "closed",
        [],
    )


@pytest.mark.thorough
def test_swapping_two_parts_merges_neither_and_a_stack_can_grow_again(published, github):
    published("abc")
    same_tree = github.forge.pulls[3]
    assert published("bac") == {"b": same_tree.number, "a": 2, "c": 4}
    assert published("x") == {"x": 3}
    assert published("xyz") == {"x": 3, "y": 5, "z": 6}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "ab"),
        pytest.param("abc", "cxa", marks=pytest.mark.thorough),
        pytest.param("abc", "ca", marks=pytest.mark.thorough),
    ],
)
@pytest.mark.parametrize("takes_effect", [True, pytest.param(False, marks=pytest.mark.thorough)])
def test_a_failure_at_each_write_in_turn_leaves_no_duplicate(published, github, before, after, takes_effect):
    if before:
        published(before)
    for allowed in itertools.count():
        writes = itertools.count(-allowed * (not takes_effect))
        github.fault = lambda verb, path, writes=writes: (
            (502, {}, takes_effect) if verb != "GET" and "/pulls" in path and next(writes) == 0 else None
        )
        try:
            titles = published(after)
            break
        except GitHubError:
            assert allowed < 20
    assert (allowed > 0, "".join(titles), len(github.forge.pulls)) == (True, after, 1 + len(before or after))


@pytest.mark.thorough
def test_others_work_on_a_part_is_never_overwritten(published, github, repo):
    published("ab")
    first, second = chain_of(github.forge)
    github.forge.push(second, {"b": "mended"}, on=second.head)
    with pytest.raises(NotPublished, match="someone has pushed to #3"):
        published("ab")
    github.forge.change(second, "closed", state="closed")
    github.forge.merge(first)
    repo.git("branch", "-D", first.branch)
    follow_branches(github.forge)
    with pytest.raises(NotPublished, match="#2 has been merged"):
        published("ab")
    assert published("bc") == {"b": 4, "c": 5}


def test_no_other_branch_is_pushed_to_and_none_once_it_is_turned_off(conversation, repo):
    link, git = conversation.link, Git.open(repo.path)
    with pytest.raises(ValueError, match="main is not"):
        pushing.push(link, git, {"opwatch/split/1/1": "", "main": ""})
    link.update(live=False)
    with pytest.raises(GitHubError, match="turned off"):
        pushing.push(link, git, {"opwatch/split/1/1": ""})


def test_it_takes_the_setting_and_everyones_write_access(conversation, github):
    def outcome(commenter=MAINTAINER, user=MAINTAINER, fork=""):
        vars(github.forge.pulls[1]).update(user=user, fork=fork)
        order = Order.objects.create(
            conversation=conversation, key=uuid4(), author=commenter, words=[], given_at=github.forge.now()
        )
        change = Change(base="a", file_count=2)
        return command.perform(Call(order, change, GitHub(conversation.link)))

    conversation.link.update(trusted=STRANGER)
    github.checks_per_route = 0  # GitHub's description has no deleted fork
    for outsider in (
        {"commenter": STRANGER},
        {"user": STRANGER},
        {"fork": STRANGER},
        {"fork": None},
        {"user": None},
    ):
        assert outcome(**outsider) == Outcome.PATCHES, outsider
    github.forge.permissions = manifest.PERMISSIONS
    assert outcome(fork=REVIEWER) == Outcome.NOT_PUBLISHED
    assert "contents: write" in Order.objects.last().publishing_problem.text
    conversation.link.update(publishes_stacks=False)
    assert (outcome(), github.writes) == (Outcome.PUBLISHING_OFF, [])


likenesses = st.lists(
    st.builds(Likeness, st.sampled_from("abcdef"), st.frozensets(st.sampled_from("xyz"))),
    max_size=5,
    unique_by=lambda each: each.key,
)


@examples(max_examples=30)
@given(likenesses, likenesses)
def test_a_match_reuses_all_it_can_once_and_never_parts_the_same_diff(old, new):
    matched = match(old, new)
    assert len(set(matched.values())) == len(matched) == min(len(old), len(new))
    assert sum(new[n].key == old[o].key for n, o in matched.items()) == len(
        {e.key for e in old} & {e.key for e in new}
    )


@pytest.mark.thorough
def test_from_the_command_to_judged_drafts_that_are_not_split_again(scene, settings, repo):
    settings.OPWATCH_GITHUB_URL, forge = scene.github.url, scene.forge
    Repository.objects.update(overrides="[split]\nfiles = 3\nadded_lines = 20")
    files = {f"{folder}/{name}.py": f"{folder}_{name} = 1\n" for folder in ("one", "two") for name in "ab"}
    pull = scene.open(
        files=files | {"large.py": "x = [\n" + "".join(f"    {n},\n" for n in range(40)) + "]\n"}
    )
    forge.comment(pull, "/opwatch split publish")
    scene.settle()
    assert "patches.zip" in scene.answers(pull)[0]

    scene.link.update(publishes_stacks=True)
    forge.permissions = MAY_PUSH
    scene.github.fail_once("POST", "/pulls", 502, takes_effect=True)
    forge.comment(pull, "/opwatch split publish")
    scene.settle()
    for _ in range(2):
        scene.let_time_pass()
        scene.settle()
    drafts = chain_of(forge)
    assert len(forge.pulls) - 1 == len(drafts) > 1
    assert all(f"#{each.number} " in scene.answers(pull)[1] for each in drafts)
    assert repo.git("diff", pull.head, drafts[-1].head) == ""
    assert repo.git("log", "-1", "--format=%ae", drafts[0].head) == "a@example.com"
    assert {scene.headline(each) for each in drafts} == {"No regression"}
    assert not any("/splits/" in scene.comment(each) for each in drafts)

    for each in (*drafts, pull):
        forge.comment(each, "/opwatch split publish")
    scene.settle()
    assert (len(forge.pulls) - 1, len(scene.answers(pull)), forge.events) == (len(drafts), 3, [])
    assert all("nothing for" in scene.answers(each)[0] for each in drafts)
