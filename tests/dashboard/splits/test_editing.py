"""Editing a stack and ticking its parts, on the page and through the API, across pushes."""

import io
import zlib

import pytest
from django.contrib.admin.models import LogEntry
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from changes.commits import read_commits
from changes.split.plans import Plan, PlannedPart, Unit
from dashboard.access.models import ApiToken
from dashboard.ingest.proposals import proposed_change
from dashboard.models import Change
from dashboard.splits.commits import commits_of
from dashboard.splits.models import Part, Split, Tick
from dashboard.splits.news import news_since
from dashboard.splits.tasks import split_soon
from tests.changes.split.stacks import applied
from tests.dashboard.splits.stacked import files, layout, logged_in, split_of, watched

CODE = {
    "kernel.py": "def fused_kernel(x):\n    return x\n",
    "user.py": "from kernel import fused_kernel\n\nbreakpoint()\ny = fused_kernel(1)\n",
}


@pytest.fixture
def world(repo):
    return watched(repo)


@pytest.fixture
def editor():
    return logged_in("editor", "triage")


def push(world, content, on="main", **author):
    """A new head of pull request 7, split."""
    world.repo.git("checkout", "--detach", on)
    head = world.repo.commit("A proposal", content, **author)
    world.repo.git("checkout", "main")
    pull, _ = world.repository.pull_requests.get_or_create(number=7, state="open", title="A proposal")
    pull.current = proposed_change(world.repository, world.repo.head, head)
    pull.save()
    Change.objects.filter(pk=pull.current.pk).update(pull_request=pull)
    change = Change.objects.get(pk=pull.current.pk)
    split_soon(world.repository, [change])
    return change


def edit(client, change, version=None, **fields):
    split = split_of(change)
    reply = client.post(
        f"{split.get_absolute_url()}edit/", {"version": version or split.version, **fields}, follow=True
    )
    return str(list(reply.context["messages"])[-1]), reply.text


def tick(client, change, number, ticked="yes", **more):
    key = Part.objects.get(split=change.pk, number=number).key
    return client.post(f"/r/project/splits/{change.pk}/tick/", {"key": key, "ticked": ticked, **more})


def listed(client, change, key):
    return [part[key] for part in client.get(f"/api/v1/changes/{change.pk}/split/parts").json()["items"]]


def adds_up(world, change):
    patches = [zlib.decompress(part.patch) for part in Part.objects.filter(split=change.pk)]
    return applied(world.repo, change.base, patches) == change.head.tree


def test_each_edit_is_made_once_and_the_stack_still_adds_up(world, editor):
    change = push(world, files(4))
    assert [edit(editor, change, 1, action="join", part=1, other=2)[0] for _ in range(2)] == [
        "Joined parts 1 and 2."
    ] * 2
    assert "has changed since" in edit(editor, change, 1, action="join", part=2, other=3)[0]
    edit(editor, change, action="move-part", part=3, to=1)
    edit(editor, change, action="move-file", part=2, path="f1.txt", to=3)
    assert layout(change) == [["f4.txt"], ["f2.txt"], ["f1.txt", "f3.txt"]]
    assert "&lt;b&gt;改名" in edit(editor, change, action="rename", part=1, title="<b>改名\0")[1]
    assert (adds_up(world, change), split_of(change).edited_by, LogEntry.objects.count()) == (
        True,
        "editor",
        4,
    )

    for fields, said in [
        ({"action": "join", "part": 1, "other": 9}, "There is no part 9."),
        ({"action": "join", "part": 1, "other": "two"}, "other: Input should be a valid integer"),
        ({"action": "move-file", "part": 1, "path": "f2.txt"}, "Part 1 does not hold f2.txt."),
        ({"action": "rename", "part": 1, "title": " "}, "A title has 1 to 200 characters."),
        ({"action": "use-plan", "plan": io.BytesIO(b"\xff\xfe\0")}, "plan"),
    ]:
        assert said in edit(editor, change, **fields)[0]
    assert logged_in("reader").post(f"/r/project/splits/{change.pk}/edit/").status_code == 403
    assert split_of(change).version == 5


def test_a_broken_dependency_is_named_and_findings_follow_their_file(world, editor):
    change = push(world, CODE)
    url = split_of(change).get_absolute_url()
    assert layout(change) == [["kernel.py"], ["user.py"]]
    assert ["breakpoint" in editor.get(f"{url}{number}/findings/").text for number in (1, 2)] == [False, True]
    assert "A dependency is broken" in edit(editor, change, action="move-part", part=2, to=1)[1]
    first, second = (editor.get(f"{url}{number}/").text for number in (1, 2))
    assert "kernel" in first.partition("A broken dependency.")[2].partition("</p>")[0]
    assert [('rel="prev"' in page, 'rel="next"' in page) for page in (first, second)] == [
        (False, True),
        (True, False),
    ]
    assert "breakpoint" in editor.get(f"{url}1/findings/").text


def test_a_push_keeps_the_ticks_and_edits_of_the_parts_that_it_leaves_alone(world, editor):
    change = push(world, files(4))
    for number in (1, 1, 2, 3, 4):
        tick(editor, change, number)
    assert Tick.objects.count() == 4
    edit(editor, change, action="join", part=1, other=2)
    edit(editor, change, action="rename", part=1, title="The first two")
    assert listed(editor, change, "ticked_by") == [["editor"]] * 3
    assert listed(Client(), change, "ticked_by") == [[]] * 3

    world.repo.commit("The branch moves on", {"version": "1"})
    later = push(world, files(5) | {"f3.txt": "other\n"})
    assert layout(later) == [["f1.txt", "f2.txt"], ["f3.txt"], ["f4.txt"], ["f5.txt"]]
    assert listed(editor, later, "title")[0] == "The first two"
    assert listed(editor, later, "ticked_by") == [["editor"], [], ["editor"], []]
    assert listed(editor, later, "new_files") == [[], ["f3.txt"], [], ["f5.txt"]]
    assert tick(editor, later, 2, then="next")["Location"].endswith("/3/")
    tick(editor, later, 3, "no")
    assert listed(editor, later, "ticked_by") == [["editor"], ["editor"], [], []]

    tick(editor, later, 1)
    shrunk = push(world, {"f1.txt": "line 1\n", "f3.txt": "other\n"})
    assert (listed(editor, shrunk, "new"), listed(editor, shrunk, "ticked_by")) == (
        [True, False],
        [[], ["editor"]],
    )


@pytest.mark.thorough
def test_a_script_edits_through_the_plan_file_and_ticks(world, editor, django_user_model):
    change = push(world, files(2))
    token = ApiToken.objects.create(user=django_user_model.objects.get(), name="script")
    script = Client(headers={"Authorization": f"Bearer {token.issue_token()}"})
    root = f"/api/v1/changes/{change.pk}/split"
    plan = script.get(f"{root}/plan").json()["text"]
    assert plan == editor.get(f"/r/project/splits/{change.pk}/plan").text

    def send(version, **fields):
        return script.post(
            f"{root}/edits", {"version": version, "edit": fields}, content_type="application/json"
        )

    swapped = plan.replace("f1.txt", "f0").replace("f2.txt", "f1.txt").replace("f0", "f2.txt")
    assert [send(1, action="use-plan", text=swapped).json()["version"] for _ in range(2)] == [2, 2]
    assert layout(change) == [["f2.txt"], ["f1.txt"]]
    assert [send(version, action="join", part=1, other=1).status_code for version in (1, 2)] == [409, 422]
    saved_on_windows = io.BytesIO(plan.replace("\n", "\r\n").encode("utf-8-sig"))
    assert edit(editor, change, action="use-plan", plan=saved_on_windows)[0] == "Applied a plan file."
    assert layout(change) == [["f1.txt"], ["f2.txt"]]

    key = listed(script, change, "key")[1]
    assert [call(f"{root}/ticks/{key}").json()["ticked_by"] for call in (script.post, script.delete)] == [
        ["editor"],
        [],
    ]
    assert (
        script.post(f"{root}/ticks/other").status_code,
        Client().post(f"{root}/ticks/{key}").status_code,
    ) == (404, 401)


def test_a_split_of_the_first_release_opens_is_ticked_and_can_start_over(world, editor):
    change = push(world, files(2))
    Split.objects.update(plan=None, version=0)
    Part.objects.update(tree="", units=[])
    url = split_of(change).get_absolute_url()
    assert {editor.get(url + tail).status_code for tail in ("", "1/", "1/findings/", "1.patch")} == {200}
    tick(editor, change, 2)
    assert listed(editor, change, "ticked_by") == [[], ["editor"]]
    assert "Start over once" in edit(editor, change, "0", action="join", part=1, other=2)[0]
    edit(editor, change, "0", action="start-over")
    edit(editor, change, action="join", part=1, other=2)
    assert layout(change) == [["f1.txt", "f2.txt"]]


def test_the_edited_stack_is_given_as_commits_that_credit_everyone(world, editor):
    helper = {"GIT_AUTHOR_NAME": "Second author", "GIT_AUTHOR_EMAIL": "second@example.com"}
    world.repo.git("checkout", "--detach")
    start = [world.repo.commit("Work", files(count)) for count in (1, 2)][-1]
    change = push(world, files(3), on=start, **helper)
    edit(editor, change, action="rename", part=2, title="A better title")
    with commits_of(change) as stack:
        shas = [each.sha for each in stack.commits]
        made = read_commits(stack.git, shas[-1], exclude=[stack.base])
        stack.git("fsck", "--strict", "--no-dangling", shas[-1])
    assert [made[sha].parents[0] for sha in shas] == [change.base, *shas[:-1]]
    assert (made[shas[1]].subject, made[shas[-1]].tree) == ("A better title", change.head.tree)
    credits = {(each.author.name, *(person.name for person in each.co_authors)) for each in made.values()}
    assert credits == {("Test author", "Second author")}


PARTS = st.lists(st.sets(st.integers(0, 30), min_size=1), max_size=5).map(
    lambda parts: [rest for index, part in enumerate(parts) if (rest := part.difference(*parts[:index]))]
)


@settings(max_examples=40)
@given(PARTS, PARTS)
def test_a_part_is_old_only_if_it_has_gained_nothing_and_comes_from_parts_that_lost_nothing(before, now):
    def plan(parts):
        units = (tuple(Unit(f"file{each % 7}", str(each), None, 1, 0) for each in part) for part in parts)
        return Plan("", "", (), tuple(PlannedPart("", each) for each in units))

    whole = set().union(*(part for part in before if part <= set().union(*now)))
    assert [news is None for news in news_since(plan(before), plan(now))] == [part <= whole for part in now]
