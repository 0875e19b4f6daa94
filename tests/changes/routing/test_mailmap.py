import pytest

from changes.routing.mailmap import identities_in
from tests.changes.routing.test_routes import by, routed

OLD, NEW = by("Old name", "old@example.com"), by("New name", "new@example.com")


def suggested(repo, mailmap, writer, *earlier, files=None, message="Propose", **context):
    repo.commit("Start", {".mailmap": mailmap, "a": "", **(files or {})})
    for number, each in enumerate(earlier):
        repo.commit("Work", {"a": str(number)}, **each)
    repo.commit(message, {"a": "proposed"}, **writer)
    return [(each.name, each.changes) for each in routed(repo, **context).reviewers]


@pytest.mark.parametrize(
    "mailmap",
    [
        "New name <new@example.com> <old@example.com>\n",
        "<old@example.com> <NEW@example.com>",
        "New name <old@example.com>\n",
        "New name <new@example.com> Old name <old@example.com> # until May\n",
        "\ufeff正名 <third@example.com> <old@example.com>\r\n# 注释\r\n正名 <new@example.com>\r\n",
    ],
)
def test_the_author_is_not_suggested_under_a_name_that_the_mailmap_joins(repo, mailmap):
    assert suggested(repo, mailmap, NEW, OLD, by("Other")) == [("Other", 1)]


def test_nor_is_a_co_author_an_owner_or_the_one_who_opened_it(repo):
    mailmap = (
        "<new@example.com> <old@example.com>\n"
        "<new@example.com> <owner@example.com>\n"
        "<opener@example.com> <7+a-login@users.noreply.github.com>\n"
    )
    assert suggested(
        repo,
        mailmap,
        by("Writer"),
        *(OLD, by("Opener"), by("Other")),
        files={"CODEOWNERS": "* owner@example.com\n"},
        message="Propose\n\nCo-authored-by: New name <new@example.com>",
        author="a-login",
    ) == [("Other", 1)]


def test_a_reviewer_is_suggested_once_by_the_proper_name_with_all_their_changes(repo):
    mailmap = "Proper <new@example.com> <old@example.com>\nProper <new@example.com> <root@example.com>\n"
    assert suggested(repo, mailmap, by("Writer"), OLD, NEW) == [("Proper", 2)]


def test_a_pull_request_cannot_change_who_is_who(repo):
    repo.commit("Start", {"a": ""})
    repo.commit("Work", {"a": "1"}, **OLD)
    repo.commit("Propose", {"a": "2", ".mailmap": "<new@example.com> <old@example.com>\n"}, **NEW)
    assert [each.name for each in routed(repo).reviewers] == ["Old name"]


def test_comments_and_malformed_lines_join_nobody_and_nor_does_a_shared_address():
    assert identities_in("# A <a@example.com> <b@example.com>\nno address\nA <a@\nB <>\n\n") == []
    one, other = identities_in(
        "A <a@example.com> First <team@example.com>\nB <b@example.com> Second <team@example.com>\n"
    )
    assert ("first" in one.aliases, one.aliases & other.aliases) == (True, set())
