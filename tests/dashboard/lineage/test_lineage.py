from itertools import permutations

import pytest
from django.core.management import call_command

from dashboard.ingest.proposals import proposed_change
from dashboard.lineage.models import Descent, TracedHistory
from dashboard.lineage.tasks import trace_untraced
from dashboard.lineage.tracing import lineage_of
from dashboard.models import Repository
from tests.changes.lineage.histories import RELEASE, History, code
from tests.dashboard.world import SUM, ScriptedRunner, change_at, ingest


@pytest.fixture
def history(repo):
    return History(repo)


def read(history, *branches, **options):
    for branch in branches or ("main", RELEASE):
        repository = ingest(history.repo, "--branch", branch, **options)
    return repository


def links(sha):
    return [(link.relation, link.other.name, link.evidence) for link in lineage_of(change_at(sha)).links]


def stored():
    rows = Descent.objects.values_list(
        "change__pull_request__number", "relation", "origin__pull_request__number"
    )
    return sorted(rows, key=str)


def releases(sha):
    held = lineage_of(change_at(sha)).releases
    return [(each.branch, each.through and each.through.name, each.reverted) for each in held]


def propose(history, number, *commits, title="Some fixes", body=""):
    """An open pull request to the release, with each commit picked by itself."""
    repo, repository = history.repo, Repository.objects.get()
    repo.git("checkout", "--detach", RELEASE)
    for commit in commits:
        repo.git("cherry-pick", "--no-commit", commit)
        repo.commit("Work", **history.dates())
    change = proposed_change(repository, repo.git("rev-parse", RELEASE), repo.head)
    fields = {"title": title, "body": body, "state": "open", "base_branch": RELEASE, "current": change}
    change.pull_request, _ = repository.pull_requests.update_or_create(number=number, defaults=fields)
    change.save()
    return change


def test_a_backport_is_found_by_message_trailer_or_patch(history):
    originals = [history.add(f"Add {name} (#{number})", name) for number, name in enumerate("abcde", 1)]
    by_message = history.land("[Cherry-pick] Rewritten (#1) (#11)", {"a.py": "adapted"}, RELEASE)
    trailer = f"Rewritten (#12)\n\n(cherry picked from commit {originals[1]})"
    by_trailer = history.land(trailer, {"b.py": "adapted"}, RELEASE)
    by_patch = history.pick("Says nothing (#13)", originals[2])
    several = history.pick("Fixes (#14)\n\n* Add d (#4)\n\n* Add e", *originals[3:])
    read(history)

    assert len(stored()) == 5  # with no page seen, and no task run
    assert links(by_message) == [("backport_of", "#1", "message")]
    assert links(by_trailer) == [("backport_of", "#2", "trailer")]
    assert links(by_patch) == [("backport_of", "#3", "patch")]
    assert links(several) == [("backport_of", "#4", "message"), ("backport_of", "#5", "message")]
    assert links(originals[2]) == [("backported_by", "#13", "patch")]
    assert releases(originals[2]) == [(RELEASE, "#13", False)]


@pytest.mark.parametrize("options", [(), ("-x",)])
def test_a_plain_cherry_pick_keeps_the_number_and_is_still_a_backport(history, capsys, options):
    original = history.add("Add a (#1)", "a")
    history.add("Prepare the release", "version", RELEASE)
    history.repo.git("cherry-pick", *options, original, **history.dates())
    read(history)
    assert lineage_of(change_at(history.repo.head)).related("backport_of")[0].commit == original
    assert releases(original) == [(RELEASE, "#1", False)]
    assert stored() == [(1, "backport_of", 1)]
    call_command("triage", "--repo", str(history.repo.path), "HEAD^", "HEAD")
    assert "Backports `#1`." in capsys.readouterr().out


def test_a_mention_or_a_common_title_is_no_link(history):
    history.land("Fix tests (#1)", {"shared.py": code("trunk")})
    history.add("Add a (#2)", "a")
    history.land(
        "Fix tests (#11)\n\nUnlike #1, this is small.", {"shared.py": code("shared") + "x\n"}, RELEASE
    )
    history.add("Cherry-pick #2 (#12)", "mistyped", RELEASE)
    history.land("Go on with a (#2) (#3)\n\nThis reverts commit 1234567abc.", {"a.py": code("a") + "more\n"})
    history.land("Mend a, rather than revert #2 (#4)", {"a.py": code("a") + "mended\n"})
    history.add("[cherry-pick] Work (#30000)\n\n* From a fork (#7)", "forked", RELEASE)
    history.add("Close an issue (#77) (#5)", "b")
    read(history)
    assert stored() == []


@pytest.mark.parametrize("order", list(permutations(("main", RELEASE, "release/2.0")))[1::2])
def test_the_order_of_ingesting_does_not_matter(history, order):
    history.repo.git("branch", "release/2.0")
    original = history.add("Add a (#1)", "a")
    history.pick("One (#11)", original)
    history.pick("Two (#21)", original, branch="release/2.0")
    urgent = history.add("Urgent (#12)", "b", RELEASE)
    history.pick("Cherry-pick #12 (#2)", urgent, branch="main")
    read(history, *order)
    assert stored() == [(11, "backport_of", 1), (2, "backport_of", 12), (21, "backport_of", 1)]


def test_an_original_is_linked_once_it_lands(history):
    named = history.add("Add a (#1) (#11)", "a", RELEASE)
    unnamed = history.add("Hurry (#12)", "b", RELEASE)
    read(history)
    assert lineage_of(change_at(named)).links[0].other.branches == ()
    history.add("Add a (#1)", "a")
    history.add("Add b (#2)", "b")
    read(history, "main")
    assert lineage_of(change_at(named)).links[0].other.branches == ("main",)
    assert links(unnamed) == [("backport_of", "#2", "patch")]


def test_reverts_and_relands(history):
    a, b, c, d = (history.add(f"Add {name} (#{number})", name) for number, name in enumerate("abcd", 1))
    undone = history.undo(f'Revert "Add a (#1)" (#5)\n\nThis reverts commit {a}.', a)
    history.undo('Revert "Add b" (#6)', b)
    history.undo("revert (#7)", c)
    history.undo("回滚 #4 (#8)", d)
    read(history, "main")
    history.undo(f'Revert "Revert "Add a (#1)" (#5)" (#9)\n\nThis reverts commit {a}.', undone)
    history.land("Add b (#10)", {"b.py": code("b") + "mended\n"})
    history.add("Try again (#11)", "c")
    history.land("Reland #4 (#12)", {"d.py": "written anew"})
    read(history, "main")

    reverts = [(5, 1), (6, 2), (7, 3), (8, 4), (9, 5)]
    relands = [(9, 1), (10, 2), (11, 3), (12, 4)]
    expected = [(one, "reverts", other) for one, other in reverts] + [(x, "relands", y) for x, y in relands]
    assert stored() == sorted(expected, key=str)
    assert [link[:2] for link in links(a)] == [("reverted_by", "#5"), ("relanded_by", "#9")]


def test_a_release_holds_what_it_forked_with_until_that_is_reverted(history):
    early = history.add("Add a (#1)", "a")
    history.repo.git("branch", "release/2.0")
    late = history.add("Add b (#2)", "b")
    backport = history.pick("Add a (#1) (#11)", early)
    history.undo('Revert "Add a (#1) (#11)" (#12)', backport, RELEASE)
    read(history, "main", RELEASE, "release/2.0")
    assert releases(early) == [(RELEASE, "#11", True), ("release/2.0", None, False)]
    assert releases(late) == []


def test_an_open_pull_request_follows_its_commits_and_its_description(history):
    a, b = history.add("Add a (#1)", "a"), history.add("Add b (#2)", "b")
    history.land("Rework a (#3)", {"a.py": "other"})
    read(history)
    first, second = propose(history, 20, b), propose(history, 20, a, b)
    lineage_of(first)
    trace_untraced()

    assert links(a) == links(b) == [("backported_by", "#20", "patch")]
    assert releases(a) == []
    second.pull_request.body = "Cherry-pick of:\r\n- #3\r\n"
    second.pull_request.save()
    assert [other.name for other in lineage_of(second).related("backport_of")] == ["#1", "#2", "#3"]
    second.pull_request.state = "closed"
    second.pull_request.save()
    assert links(b) == []


@pytest.mark.parametrize("broken", [{SUM: "wrong"}, "ImportError"])
def test_a_backport_of_a_regression_is_flagged_until_its_fix_comes_too(
    history, client, capsys, settings, broken
):
    read(history)
    runner = ScriptedRunner()
    bad = history.add("Add a (#1)", "a")
    runner.script[bad] = broken
    read(history, "main")
    runner.work()
    alone = propose(history, 20, bad)
    (hazard,) = lineage_of(alone).hazards
    assert (hazard.original.name, hazard.fixes) == ("#1", ())
    assert hazard.cases == (() if broken == "ImportError" else (SUM,))

    fix = history.add("Mend a (#2)", "mended")
    read(history, "main")
    runner.work()
    assert [each.name for each in lineage_of(alone).hazards[0].fixes] == ["#2"]
    assert "which is known to regress, without its fix" in client.get(alone.get_absolute_url()).text
    (settings.OPWATCH_HOME / "opwatch.sqlite3").touch()  # the tests' database is elsewhere
    call_command("triage", "--repo", str(history.repo.path), RELEASE, alone.head.sha)
    assert "It backports `#1`, which regressed, without `#2`." in capsys.readouterr().out

    assert lineage_of(propose(history, 21, bad, fix)).hazards == ()
    history.pick("Mend a (#2) (#12)", fix)
    read(history, RELEASE)
    assert lineage_of(alone).hazards == ()


def test_an_original_that_only_shares_the_blame_is_no_hazard(history):
    read(history)
    runner = ScriptedRunner()
    unrun, blamed = history.add("Add a (#1)", "a"), history.add("Add b (#2)", "b")
    runner.script |= {unrun: "ImportError", blamed: {SUM: "wrong"}}
    read(history, "main")
    runner.work()
    assert change_at(blamed).verdict == "regression"
    assert lineage_of(propose(history, 20, blamed)).hazards == ()


def test_a_backport_of_what_the_trunk_reverted_is_flagged(history):
    original = history.add("Add a (#1)", "a")
    backport = history.pick("Add a (#1) (#11)", original)
    revert = history.undo('Revert "Add a (#1)" (#2)', original)
    read(history)
    (hazard,) = lineage_of(change_at(backport)).hazards
    assert (hazard.reverted, [each.name for each in hazard.fixes]) == (True, ["#2"])
    history.pick("Take it back (#12)", revert)
    read(history, RELEASE)
    assert lineage_of(change_at(backport)).hazards == ()


def test_a_history_stored_before_lineage_is_traced_when_first_seen(history, client):
    original = history.add("Add <b>a</b> (#1)", "a")
    backport = history.pick("Hurry (#11)", original)
    repository = read(history)
    Descent.objects.all().delete()
    TracedHistory.objects.all().delete()

    page = client.get(change_at(backport).get_absolute_url()).text
    assert f'<a href="{change_at(original).get_absolute_url()}">#1</a> Add &lt;b&gt;a' in page
    listing = f"/r/{repository.name}/lineage/"
    assert "Hurry" in client.get(listing, {"relation": "backport_of"}).text
    assert "Hurry" not in client.get(listing, {"relation": "reverts"}).text
    Repository.objects.update(private=True)
    assert client.get(listing).status_code != 200


def test_a_rewrite_takes_links_with_it_and_a_lost_clone_keeps_them(history):
    original = history.add("Add a (#1)", "a")
    revert = history.undo('Revert "Add a (#1)" (#2)', original)
    read(history, "main")
    history.repo.git("reset", "--hard", original)
    read(history, "main")
    assert links(original) == []

    history.repo.git("reset", "--hard", revert)
    read(history, "main")
    TracedHistory.objects.all().delete()
    history.repo.path.rename(history.repo.path.with_name("moved"))
    assert [link[:2] for link in links(original)] == [("reverted_by", "#2")]
